# GitHub does not send a webhook again, so one web replica always stays.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: k8sfix
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: k8sfix
      app.kubernetes.io/component: server
