apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-shipper
  namespace: kube-system
  labels:
    k8s-app: log-shipper
spec:
  selector:
    matchLabels:
      k8s-app: log-shipper
  updateStrategy:
    type: OnDelete  # the old default: pods update only when deleted
  template:
    metadata:
      labels:
        k8s-app: log-shipper
    spec:
      tolerations:
      - operator: Exists  # masters too
      containers:
      - name: shipper
        image: fluent/fluent-bit:1.3
