apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingWebhookConfiguration
metadata: {name: own-settings}
webhooks:
  - name: a.example.com
    clientConfig: {service: {namespace: hooks, name: a}}
    sideEffects: NoneOnDryRun
    failurePolicy: Fail
    matchPolicy: Equivalent
    timeoutSeconds: 5
    admissionReviewVersions: [v1, v1beta1]
  - name: b.example.com
    clientConfig: {service: {namespace: hooks, name: b}}
    sideEffects: None
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
    failurePolicy:
    admissionReviewVersions: []
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: no-webhooks}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: some-side-effects, annotations: {manual: sideEffects}}
webhooks:
  - {name: a.example.com, sideEffects: Some, clientConfig: {service: {namespace: hooks, name: a}}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: unknown-side-effects, annotations: {manual: sideEffects}}
webhooks:
  - {name: a.example.com, sideEffects: Unknown, clientConfig: {service: {namespace: a, name: a}}}
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: ValidatingWebhookConfiguration
metadata: {name: repeated-name, annotations: {manual: two webhooks}}
webhooks:
  - {name: a.example.com, sideEffects: None, clientConfig: {service: {namespace: hooks, name: a}}}
  - {name: a.example.com, sideEffects: None, clientConfig: {service: {namespace: hooks, name: b}}}
