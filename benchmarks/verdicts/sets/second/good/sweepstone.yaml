# good: A CronJob prunes old rows every minute and exits; deleting zero rows is normal.
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: vN4-stisiv-82k
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-init
data:
  01.sql: |
    CREATE TABLE visits (at timestamptz DEFAULT now());
    INSERT INTO visits DEFAULT VALUES;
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
          value: visits
        - name: POSTGRES_USER
          value: visits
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
            - visits
            - -d
            - visits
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
  name: prune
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
            app: prune
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: prune
            image: postgres:15
            env:
            - name: PGHOST
              value: db
            - name: PGUSER
              value: visits
            - name: PGDATABASE
              value: visits
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef:
                  name: db
                  key: password
            command:
            - sh
            - -c
            - |-
              until pg_isready -q; do sleep 2; done
              psql -v ON_ERROR_STOP=1 -c "DELETE FROM visits WHERE at < now() - interval '30 days'"
          restartPolicy: Never
