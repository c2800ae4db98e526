# Each object here is accepted by an old server. It must be fixed, unless its annotation `manual`
# gives words of the reason why not.
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: only-max-unavailable, labels: {team: a}}
spec:
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata: {labels: {app: web, tier: "1"}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: all-written-out}
spec:
  revisionHistoryLimit: 0
  progressDeadlineSeconds: 60
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 50%, maxUnavailable: 2}}
  selector:
    matchExpressions: [{key: app, operator: Exists}]
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  name: as-kubectl-printed-it
  creationTimestamp: null
  labels: {}
spec:
  selector: null
  strategy: {}
  revisionHistoryLimit:
  rollbackTo: null
  template:
    metadata: {creationTimestamp: null, labels: {app: web}}
    spec: {containers: [{name: web, image: web, resources: {}}]}
status: {}
---
apiVersion: extensions/v1beta1
kind: Deployment
metadata:
  name: old-pod-annotations
spec:
  template:
    metadata:
      labels: &labels
        app: web
      annotations:
        seccomp.security.alpha.kubernetes.io/pod: runtime/default
        scheduler.alpha.kubernetes.io/critical-pod: ""
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: *labels}}
      containers: [{name: web, image: web}]
---
apiVersion: apps/v1beta1
kind: Deployment
metadata: {name: rollback, annotations: {manual: rollbackTo}}
spec:
  rollbackTo: {revision: 2}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: rolling-block-without-type}
spec:
  templateGeneration: 3
  updateStrategy:
    rollingUpdate: {maxUnavailable: 2}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: agent}]}
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: empty-strategy-type}
spec:
  updateStrategy: {type: ""}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: agent}]}
---
apiVersion: extensions/v1beta1
kind: DaemonSet
metadata: {name: rolling}
spec:
  updateStrategy: {type: RollingUpdate}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: agent}]}
---
apiVersion: extensions/v1beta1
kind: ReplicaSet
metadata: {name: bare}
spec:
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
---
apiVersion: apps/v1beta1
kind: StatefulSet
metadata: {name: bare}
spec:
  serviceName: db
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1beta1
kind: StatefulSet
metadata: {name: rolling}
spec:
  serviceName: db
  updateStrategy: {type: RollingUpdate}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}
---
apiVersion: extensions/v1beta1
kind: NetworkPolicy
metadata: {name: implied-protocol-and-types}
spec:
  podSelector: {}
  ingress: [{ports: [{port: 80}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]
