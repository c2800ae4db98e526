apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: layouts.example.com
spec:
  group: example.com
  names: {kind: Layout, plural: layouts}
  version: v1
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          properties:
            spec: {type: object}
      additionalPrinterColumns:
        - {name: Size, type: integer, JSONPath: .spec.size}
    - name: v2
      served: false
      storage: false
  # Shared by both versions.
  subresources:
    status: {}
    scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: empties.example.com
  creationTimestamp: null
spec:
  group: example.com
  names: {kind: Empty, plural: empties}
  scope: ""
  version: v1
  versions: []
  validation: {}
  subresources: null
  additionalPrinterColumns: []
  preserveUnknownFields: true
  conversion: {strategy: None}
status:
  acceptedNames: {kind: "", plural: ""}
  conditions: []
  storedVersions: []
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: pruners.example.com
spec:
  group: example.com
  names: {kind: Pruner, plural: pruners}
  version: v1
  preserveUnknownFields: no
  conversion:
    strategy: Webhook
    conversionReviewVersions: []
    webhookClientConfig: {service: {namespace: hooks, name: convert}}
  validation:
    openAPIV3Schema:
      type: object
      properties:
        spec: {type: object, properties: {size: {type: integer}}}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: experiments.lab.x-k8s.io
spec: {group: lab.x-k8s.io, version: v1, names: {kind: Experiment, plural: experiments}}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: drafts.lab.k8s.io
  annotations: {api-approved.kubernetes.io: "unapproved, for now"}
spec: {group: lab.k8s.io, version: v1, names: {kind: Draft, plural: drafts}}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: standards.lab.kubernetes.io
  annotations: {api-approved.kubernetes.io: "https://example.com/pull/1"}
spec: {group: lab.kubernetes.io, version: v1, names: {kind: Standard, plural: standards}}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: claims.k8s.io
  annotations: {api-approved.kubernetes.io: "of course", manual: reserves the group}
spec: {group: k8s.io, version: v1, names: {kind: Claim, plural: claims}}
