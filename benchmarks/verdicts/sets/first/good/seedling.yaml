# good: the seed Job completes on a retry; its first pod ends in Error because the database was not up yet.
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
    CREATE TABLE plants (name text PRIMARY KEY);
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
          value: garden
        - name: POSTGRES_DB
          value: garden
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
            - garden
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
kind: Job
metadata:
  name: seed
spec:
  backoffLimit: 6
  template:
    metadata:
      labels:
        app: seed
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
      - name: seed
        image: postgres:16
        command:
        - psql
        - -v
        - ON_ERROR_STOP=1
        - -c
        - INSERT INTO plants VALUES ('basil'), ('mint') ON CONFLICT DO NOTHING
        env:
        - name: PGHOST
          value: db
        - name: PGDATABASE
          value: garden
        - name: PGUSER
          value: garden
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef:
              name: db-auth
              key: password
        - name: PGCONNECT_TIMEOUT
          value: '3'
