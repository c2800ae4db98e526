- id: k8sfix-check
  name: k8sfix check
  description: Lists Kubernetes YAML that a newer Kubernetes, Flux or kustomize will refuse.
  entry: k8sfix check
  args: [--]
  language: python
  files: &manifests (\.(ya?ml|json|tpl|j2|jinja2?|gotmpl|tmpl)|(^|/)Kustomization)$
  require_serial: true

- id: k8sfix-fix
  name: k8sfix fix
  description: Fixes Kubernetes YAML that a newer Kubernetes, Flux or kustomize will refuse.
  entry: k8sfix fix
  args: [--]
  language: python
  files: *manifests
  require_serial: true
