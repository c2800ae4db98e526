apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: no-selector}
spec: {minAvailable: 1}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: null-selector}
spec: {minAvailable: 1, selector: null}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: only-expressions}
spec:
  maxUnavailable: 10%
  selector: {matchLabels: {}, matchExpressions: [{key: app, operator: Exists}]}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: empty-selector, annotations: {manual: empty selector}}
spec: {minAvailable: 1, selector: {}}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: empty-terms, annotations: {manual: empty selector}}
spec: {minAvailable: 1, selector: {matchLabels: null, matchExpressions: []}}
---
apiVersion: certificates.k8s.io/v1beta1
kind: CertificateSigningRequest
metadata: {name: repeated-usage}
spec:
  signerName: example.com/signer
  usages: [client auth, digital signature, client auth]
  request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlIUU1IZ0NBUUF3RmpFVU1CSUdBMVVFQXd3TFluVnBiR1F0WVdkbGJuUXdXVEFUQmdjcWhrak9QUUlCQmdncQpoa2pPUFFNQkJ3TkNBQVM2T0dabDJHblZRL1BNb2V1SXEvZHZWcWNTbSsycVIwRmFodFZPNlQrQjA2UEZ4ak9wCkZWM1k3UDZrcWloRlF0N3FwRng3MktnNDk2OFZHZ1VnRkM0N29BQXdDZ1lJS29aSXpqMEVBd0lEU0FBd1JRSWcKVXd4aUJGTWx4bXRYdkZhVHZJTjROSlpoSE40WUVOUFEyZjdqTDBLVDdzZ0NJUUNUc0dsdmpabTVmZnRCditBawpBWXp0bXZsalBzZ3d1RmYzVlI4SnQ5dG5DUT09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
---
apiVersion: discovery.k8s.io/v1beta1
kind: EndpointSlice
metadata: {name: node-named-twice}
addressType: IPv4
endpoints:
  - addresses: [10.1.0.1]
    nodeName: node-1
    topology: {kubernetes.io/hostname: node-1, topology.kubernetes.io/zone: a}
  - {addresses: [10.1.0.2], topology: {}}
  - {addresses: [10.1.0.3], topology: null}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta1
kind: PriorityLevelConfiguration
metadata: {name: zero-shares}
spec:
  type: Limited
  limited: {assuredConcurrencyShares: 0, limitResponse: {type: Reject}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta2
kind: FlowSchema
metadata: {name: second-beta}
spec: {priorityLevelConfiguration: {name: batch}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
kind: FlowSchema
metadata: {name: third-beta}
spec: {priorityLevelConfiguration: {name: batch}}
---
apiVersion: rbac.authorization.k8s.io/v1alpha1
kind: Role
metadata: {name: alpha}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1alpha1
kind: ClusterRole
metadata: {name: alpha}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1alpha1
kind: RoleBinding
metadata: {name: alpha}
roleRef: {kind: Role, name: alpha}
subjects: [{kind: Group, name: "*"}, {kind: ServiceAccount, apiVersion: v1, name: ci}]
---
apiVersion: rbac.authorization.k8s.io/v1alpha1
kind: ClusterRoleBinding
metadata: {name: alpha}
roleRef: {kind: ClusterRole, name: alpha}
subjects: [{kind: User, name: "*"}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: Role
metadata: {name: beta}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: RoleBinding
metadata: {name: star-is-only-a-name}
roleRef: {kind: Role, name: beta}
subjects: [{kind: User, name: "*"}]
---
apiVersion: scheduling.k8s.io/v1alpha1
kind: PriorityClass
metadata: {name: alpha}
value: 10
---
apiVersion: storage.k8s.io/v1alpha1
kind: VolumeAttributesClass
metadata: {name: alpha}
driverName: disks.example.com
parameters: {iops: "500"}
---
apiVersion: storage.k8s.io/v1beta1
kind: VolumeAttributesClass
metadata: {name: beta}
driverName: disks.example.com
parameters: {iops: "500"}
---
apiVersion: networking.k8s.io/v1beta1
kind: ServiceCIDR
metadata: {name: more}
spec: {cidrs: [10.9.0.0/24]}
---
apiVersion: networking.k8s.io/v1beta1
kind: IPAddress
metadata: {name: 10.9.0.7}
spec: {parentRef: {group: example.com, resource: gateways, name: edge}}
---
apiVersion: authentication.k8s.io/v1beta1
kind: TokenReview
metadata: {}
spec: {token: sample}
---
apiVersion: authorization.k8s.io/v1beta1
kind: SubjectAccessReview
metadata: {}
spec: {user: ada, group: [ops], resourceAttributes: {group: apps, verb: get}}
---
apiVersion: authorization.k8s.io/v1beta1
kind: LocalSubjectAccessReview
metadata: {namespace: shop}
spec: {group: [ops], resourceAttributes: {namespace: shop, verb: get}}
---
apiVersion: authorization.k8s.io/v1beta1
kind: SelfSubjectAccessReview
metadata: {}
spec: {resourceAttributes: {group: apps, verb: get}}
---
apiVersion: authorization.k8s.io/v1beta1
kind: SelfSubjectRulesReview
metadata: {}
spec: {namespace: shop}
---
apiVersion: apps/v1beta1
kind: ControllerRevision
metadata: {name: first-beta}
revision: 1
data: {spec: {}}
---
apiVersion: apps/v1beta2
kind: ControllerRevision
metadata: {name: second-beta}
revision: 1
data: {spec: {}}
---
apiVersion: storage.k8s.io/v1alpha1
kind: VolumeAttachment
metadata: {name: alpha}
spec: {attacher: disks.example.com, nodeName: node-1, source: {persistentVolumeName: data}}
---
apiVersion: storage.k8s.io/v1alpha1
kind: CSIStorageCapacity
metadata: {name: alpha}
storageClassName: fast
capacity: 1Ti
---
apiVersion: rbac.authorization.k8s.io/v1beta1
kind: ClusterRoleBinding
metadata: {name: beta}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: Group, name: ops}]
