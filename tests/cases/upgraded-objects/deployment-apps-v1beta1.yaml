apiVersion: apps/v1
kind: Deployment
metadata:
  name: mailer
  labels:
    team: growth

spec:
  replicas: 2

  selector:
    matchLabels:
      app.kubernetes.io/name: mailer
  revisionHistoryLimit: 2  # the old default
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mailer
    spec:
      containers:
        - name: mailer
          image: example/mailer:2.4
          command:
            - sh
            - -c
            - |
              # not a manifest: apiVersion: apps/v1beta1
              exec mailer --queue outbound
