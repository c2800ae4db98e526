apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    kubernetes.io/ingress.class: nginx
spec:
  tls:
  - hosts: [shop.example.com]
    secretName: shop-tls
  rules:
  - host: shop.example.com
    http:
      paths:
      - path: /api(/|$)(.*)
        pathType: ImplementationSpecific
        backend:
          service:
            # the Go service
            name: shop-api
            port:
              number: 8080  # plain HTTP
      - backend:
          service:
            name: shop-web
            port:
              name: http
        pathType: ImplementationSpecific
