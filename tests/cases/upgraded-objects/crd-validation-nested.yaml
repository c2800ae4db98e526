apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.mq.example.com
spec:
  group: mq.example.com
  scope: Namespaced
  names:
    kind: Queue
    plural: queues
  preserveUnknownFields: false
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Partitions
      type: integer
      jsonPath: .spec.partitions  # shown by kubectl get
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
        properties:
          metadata:
            type: object
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            required: [partitions]
            properties:
              partitions:
                type: integer
                minimum: 1
              # free-form broker settings
              config:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              consumers:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    name:
                      type: string
