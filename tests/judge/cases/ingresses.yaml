apiVersion: extensions/v1beta1
kind: Ingress
metadata: {name: paths-that-prefix-refuses}
spec:
  backend: {servicePort: http, serviceName: web}
  tls: [{hosts: [a.example.com]}, {secretName: a.example.com}]
  rules:
    - host: a.example.com
    - host: "*.example.com"
      http:
        paths:
          - {path: /a//b, backend: {serviceName: web, servicePort: 80}}
          - {path: "/(x|y)/.*", pathType: null, backend: {serviceName: web, servicePort: h2c}}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: resource-beside-empty-service}
spec:
  backend:
    serviceName: ""
    servicePort: 0
    resource: {apiGroup: example.com, kind: Bucket, name: static}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: secret-of-another-namespace, annotations: {manual: secretName}}
spec:
  tls: [{secretName: certs/wildcard}]
  backend: {serviceName: web, servicePort: 80}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: bad-name-under-wildcard, annotations: {manual: wildcard host}}
spec:
  rules:
    - host: "*.example.com"
      http: {paths: [{backend: {serviceName: Web_1, servicePort: 80}}]}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: no-paths-under-wildcard, annotations: {manual: wildcard host}}
spec:
  rules:
    - host: "*.example.com"
      http: {paths: []}
---
apiVersion: networking.k8s.io/v1beta1
kind: Ingress
metadata: {name: empty-backend-under-wildcard, annotations: {manual: wildcard host}}
spec:
  rules:
    - host: "*.example.com"
      http: {paths: [{path: /, backend: {}}]}
