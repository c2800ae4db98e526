apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: image-policy
webhooks:
- name: images.policy.example.com
  admissionReviewVersions:
  - v1beta1
  failurePolicy: Ignore
  matchPolicy: Exact
  timeoutSeconds: 30  # the old default
  sideEffects: None  # read-only check
  clientConfig:
    service:
      namespace: policy
      name: image-policy
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    operations: [CREATE]
    resources: [pods]
