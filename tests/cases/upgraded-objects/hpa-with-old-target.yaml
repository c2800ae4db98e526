apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  labels:
    app: checkout
spec:
  selector:
    matchLabels:
      app: checkout
  revisionHistoryLimit: 2147483647  # the old default: keep all
  progressDeadlineSeconds: 2147483647  # the old default: no deadline
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: checkout
    spec:
      containers:
      - name: checkout
        image: example/checkout:3
---
# scales the Deployment above
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: checkout
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: checkout
  maxReplicas: 10
