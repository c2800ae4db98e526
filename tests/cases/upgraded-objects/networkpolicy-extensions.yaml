apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: db-from-api
spec:
  podSelector:
    matchLabels:
      role: db
  ingress:
    - from:
        - podSelector: {matchLabels: {role: api}}
      ports:
        - port: 5432  # TCP
  egress:
    - to:
        - podSelector: {}
