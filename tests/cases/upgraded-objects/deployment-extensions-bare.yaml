# Storefront web tier
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  labels:
    app: storefront
    tier: web
spec:
  replicas: 3  # one per zone
  selector:
    matchLabels:
      app: storefront
      tier: web
  revisionHistoryLimit: 2147483647  # the old default: keep all
  progressDeadlineSeconds: 2147483647  # the old default: no deadline
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: storefront
        tier: web   # used by the network policy
    spec:
      containers:
      - name: web
        image: nginx:1.17
        ports:
        - containerPort: 80
