apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: background
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 30  # use the default
    limitResponse:
      type: Reject
