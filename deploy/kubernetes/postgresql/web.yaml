apiVersion: apps/v1
kind: Deployment
metadata:
  name: k8sfix
  namespace: k8sfix
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
  template:
    metadata:
      labels:
        k8sfix/role: web
    spec:
      containers:
        - name: k8sfix
          env:
            - name: K8SFIX_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: k8sfix-database, key: url}
          volumeMounts:
            - {mountPath: /data, $patch: delete}
      volumes:
        - {name: data, $patch: delete}
