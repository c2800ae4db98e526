apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
    name: docs
spec:
    ingressClassName: public
    defaultBackend: {service: {name: not-found, port: {number: 80}}}  # catch-all
    rules:
        - http:
              paths:
                  - path: /assets
                    pathType: Prefix
                    backend:
                        resource:
                            apiGroup: storage.example.com
                            kind: Bucket
                            name: docs-assets
                  - {path: /, pathType: ImplementationSpecific, backend: {service: {name: docs, port: {name: web}}}}
