apiVersion: batch/v1
kind: CronJob
metadata:
  name: audit
spec:
  schedule: '@daily'
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never  # one attempt per pod
          containers:
          - name: audit
            image: example/audit:1
