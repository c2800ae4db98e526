apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tenants.iam.example.com
spec:
  group: iam.example.com
  scope: Cluster
  names: {kind: Tenant, plural: tenants}
  preserveUnknownFields: false
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                tier: {type: string, enum: [free, paid]}
    # kept for old clients
    - name: v1beta1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                tier: {type: string, enum: [free, paid]}
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          namespace: iam
          name: tenant-converter
          path: /convert
      conversionReviewVersions:
        - v1beta1
