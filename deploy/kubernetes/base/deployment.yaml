apiVersion: apps/v1
kind: Deployment
metadata:
  name: k8sfix
spec:
  replicas: 1
  strategy:
    type: Recreate # SQLite serves one process
  selector:
    matchLabels:
      app.kubernetes.io/name: k8sfix
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/name: k8sfix
        app.kubernetes.io/component: server
        k8sfix/role: all
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: k8sfix
          image: k8sfix:0.1.0
          args: [serve, --host=0.0.0.0, --role=$(ROLE)]
          env:
            - name: ROLE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['k8sfix/role']
            - name: K8SFIX_CONFIG
              value: /etc/k8sfix/config.yaml
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 2560Mi} # two scans at their limit, and the service
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/k8sfix, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: config
          secret:
            secretName: k8sfix
            defaultMode: 288 # r--r-----
        - name: data
          persistentVolumeClaim:
            claimName: k8sfix
        - name: scratch
          emptyDir:
            sizeLimit: 5Gi
