kind: ClusterRole
apiVersion: rbac.authorization.k8s.io/v1
metadata:
  name: deployer
rules:
  # what the release job touches
  - apiGroups:
      - extensions
    resources:
      - deployments
      - ingresses
    verbs: ["get", "patch"]
