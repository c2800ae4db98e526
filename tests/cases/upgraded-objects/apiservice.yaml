apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.metrics.k8s.io
spec:
  service:
    name: metrics-server
    namespace: kube-system
  group: metrics.k8s.io
  version: v1beta1  # the API that is served
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
