apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: k8sfix
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
