# broken: The backup CronJob dumps database ledger_prod, but the database is named ledger, so every run fails.
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: vN4-regdel-82k
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-init
data:
  01.sql: |
    CREATE TABLE entries (id serial, cents int);
---
apiVersion: v1
kind: Service
metadata:
  name: db
spec:
  selector:
    app: db
  ports:
  - name: main
    port: 5432
    targetPort: 5432
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
spec:
  replicas: 1
  strategy:
    type: Recreate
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
        image: postgres:15
        env:
        - name: POSTGRES_DB
          value: ledger
        - name: POSTGRES_USER
          value: ledger
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef:
              name: db
              key: password
        - name: PGDATA
          value: /var/lib/postgresql/data/pgdata
        ports:
        - containerPort: 5432
        readinessProbe:
          exec:
            command:
            - pg_isready
            - -h
            - 127.0.0.1
            - -U
            - ledger
            - -d
            - ledger
          periodSeconds: 6
          timeoutSeconds: 10
        volumeMounts:
        - name: init
          mountPath: /docker-entrypoint-initdb.d
        - name: data
          mountPath: /var/lib/postgresql/data
      volumes:
      - name: init
        configMap:
          name: db-init
      - name: data
        emptyDir: {}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app: backup
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: dump
            image: postgres:15
            env:
            - name: PGHOST
              value: db
            - name: PGUSER
              value: ledger
            - name: PGDATABASE
              value: ledger_prod
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef:
                  name: db
                  key: password
            volumeMounts:
            - name: out
              mountPath: /out
            command:
            - sh
            - -c
            - |-
              set -e
              until pg_isready -q; do sleep 2; done
              pg_dump -f /out/dump.sql
              wc -c /out/dump.sql
          volumes:
          - name: out
            emptyDir: {}
          restartPolicy: Never
