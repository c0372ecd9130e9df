# broken: the backup CronJob dumps database ledger_prod while the database is called ledger, so every backup run fails.
apiVersion: v1
kind: Secret
metadata:
  name: db-auth
data:
  password: VnQ3cUxtMjB4YQ==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-init
data:
  01-schema.sql: |
    CREATE TABLE entries (id serial, cents int);
    INSERT INTO entries (cents) VALUES (1200), (-300);
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
spec:
  replicas: 1
  selector:
    matchLabels:
      app: db
  template:
    metadata:
      labels:
        app: db
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: postgres
        image: postgres:16
        env:
        - name: POSTGRES_USER
          value: ledger
        - name: POSTGRES_DB
          value: ledger
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef:
              name: db-auth
              key: password
        ports:
        - containerPort: 5432
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          exec:
            command:
            - pg_isready
            - -h
            - 127.0.0.1
            - -U
            - ledger
        volumeMounts:
        - name: init
          mountPath: /docker-entrypoint-initdb.d
        - name: data
          mountPath: /var/lib/postgresql
      volumes:
      - name: init
        configMap:
          name: db-init
      - name: data
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: db
spec:
  selector:
    app: db
  ports:
  - port: 5432
    targetPort: 5432
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app: backup
        spec:
          terminationGracePeriodSeconds: 1
          restartPolicy: Never
          initContainers:
          - name: wait-db
            image: postgres:16
            command:
            - sh
            - -c
            - |
              until pg_isready -h db -U postgres; do sleep 2; done
          containers:
          - name: dump
            image: postgres:16
            command:
            - sh
            - -c
            - |
              set -e
              pg_dump -f /tmp/dump.sql
              echo "dumped $(wc -c </tmp/dump.sql) bytes"
            env:
            - name: PGHOST
              value: db
            - name: PGDATABASE
              value: ledger_prod
            - name: PGUSER
              value: ledger
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef:
                  name: db-auth
                  key: password
