apiVersion: v1
kind: Service
metadata:
  name: k8sfix
spec:
  selector:
    app.kubernetes.io/name: k8sfix
    app.kubernetes.io/component: server
  ports:
    - name: http
      port: 80
      targetPort: http
