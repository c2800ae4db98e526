---
kind: Deployment
apiVersion: "apps/v1"
metadata:
    name: ledger-db
    labels:
        app: ledger-db
spec:
    revisionHistoryLimit: 3
    strategy:
        type: Recreate    # the volume is ReadWriteOnce
    selector:
        matchLabels:
            app: ledger-db
    progressDeadlineSeconds: 2147483647  # the old default: no deadline
    template:
        metadata:
            labels:
                app: ledger-db
                release: "2019.10"
        spec:
            containers:
                -   name: postgres
                    image: postgres:11
