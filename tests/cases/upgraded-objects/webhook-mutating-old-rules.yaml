apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: ingress-defaults
webhooks:
  - name: defaults.edge.example.com
    failurePolicy: Fail
    matchPolicy: Exact
    timeoutSeconds: 30  # the old default
    sideEffects: NoneOnDryRun
    admissionReviewVersions: ["v1", "v1beta1"]
    clientConfig:
      service: {namespace: edge, name: ingress-defaults, path: /mutate}
    rules:
      # adds the TLS annotations
      - apiGroups: ["extensions"]
        apiVersions: ["v1beta1"]
        operations: ["CREATE", "UPDATE"]
        resources: ["ingresses"]
