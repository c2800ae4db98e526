apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: ci
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5  # keep CI small
    limitResponse:
      type: Reject
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: ci
spec:
  priorityLevelConfiguration:
    name: ci
  rules:
  - subjects:
    - kind: Group
      group: {name: ci-runners}
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
