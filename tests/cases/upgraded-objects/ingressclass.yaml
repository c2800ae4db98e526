apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: public
spec:
  controller: example.com/edge  # must match the controller's flag
  parameters:
    apiGroup: edge.example.com
    kind: EdgeConfig
    name: public
