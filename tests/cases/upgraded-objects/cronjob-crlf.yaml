# Nightly export
apiVersion: batch/v1
kind: CronJob
metadata:
  name: export
spec:
  schedule: "15 2 * * *"  # UTC
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
          - name: export
            image: example/export:1.2