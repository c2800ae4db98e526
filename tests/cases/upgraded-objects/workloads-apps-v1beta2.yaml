apiVersion: 'apps/v1'
kind: Deployment
metadata: {name: search-api}
spec:
  selector: {matchLabels: {app: search-api}}
  template:
    metadata: {labels: {app: search-api}}
    spec: {containers: [{name: api, image: "example/search:5"}]}
--- # index nodes
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: search-index}
spec:
  serviceName: search-index
  selector: {matchLabels: {app: search-index}}
  template:
    metadata: {labels: {app: search-index}}
    spec: {containers: [{name: index, image: "example/index:5"}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: search-sysctl}
spec:
  selector: {matchLabels: {app: search-sysctl}}
  template:
    metadata: {labels: {app: search-sysctl}}
    spec: {containers: [{name: tune, image: "busybox:1.31"}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: search-warmer}
spec:
  selector: {matchLabels: {app: search-warmer}}
  template:
    metadata: {labels: {app: search-warmer}}
    spec: {containers: [{name: warm, image: "busybox:1.31"}]}
