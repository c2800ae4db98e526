# Web and worker replicas that scale apart, on a PostgreSQL that you provide.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: k8sfix
resources:
  - ../base
  - worker.yaml
  - disruption-budget.yaml
patches:
  - path: web.yaml
  - patch: |-
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: k8sfix
        namespace: k8sfix
replacements:
  - source: {kind: Deployment, name: k8sfix, fieldPath: spec.template.spec}
    targets:
      - select: {kind: Deployment, name: k8sfix-worker}
        fieldPaths: [spec.template.spec]
