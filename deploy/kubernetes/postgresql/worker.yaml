apiVersion: apps/v1
kind: Deployment
metadata:
  name: k8sfix-worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: k8sfix
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: k8sfix
        app.kubernetes.io/component: worker
        k8sfix/role: worker
    spec: {} # kustomization.yaml copies it from the web replicas
