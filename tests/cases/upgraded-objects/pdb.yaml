apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: zk
spec:
  minAvailable: 2  # quorum
  selector:
    matchLabels:
      app: zk
