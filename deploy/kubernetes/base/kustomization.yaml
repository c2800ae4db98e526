# One replica on SQLite. It needs the Secret that docs/deployment.md describes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: k8sfix
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - volume.yaml
