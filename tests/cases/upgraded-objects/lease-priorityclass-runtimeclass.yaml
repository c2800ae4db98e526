apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: scheduler-lock
spec:
  leaseDurationSeconds: 15
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: payments
value: 100000  # above batch work
description: >
  Pods that take
  payments.
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: sandboxed
handler: runsc
...
