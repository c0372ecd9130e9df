# good: events are stored exactly once; Postgres logs FATAL for the probe's unknown role and ERROR for redelivered duplicates, both harmless.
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
    CREATE TABLE events (id int PRIMARY KEY);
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
          value: inbox
        - name: POSTGRES_DB
          value: inbox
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
            - root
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
apiVersion: v1
kind: ConfigMap
metadata:
  name: ingest-src
data:
  main.py: |
    import json, psycopg2, time

    def log(level, msg, **kv):
        print(time.strftime("time=%FT%TZ"), f"level={level} msg={json.dumps(msg)}", *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), flush=True)

    def sql(query, *args):
        conn = psycopg2.connect(connect_timeout=4)
        try:
            with conn, conn.cursor() as cur:
                cur.execute(query, args or None)
                return cur.fetchall() if cur.description else cur.rowcount
        finally:
            conn.close()

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    def step():
        last = sql("SELECT coalesce(max(id), 0) FROM events")[0][0]
        stored = duplicates = 0
        for event in range(max(last, 1), last + 6):
            try:
                stored += sql("INSERT INTO events VALUES (%s)", event)
            except psycopg2.IntegrityError:
                duplicates += 1
        log("info", "batch committed", stored=stored, duplicates=duplicates)
    every(7, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingest
spec:
  replicas: 1
  selector:
    matchLabels:
      app: ingest
  template:
    metadata:
      labels:
        app: ingest
    spec:
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: wait-db
        image: postgres:16
        command:
        - sh
        - -c
        - |
          until pg_isready -h db -U postgres; do sleep 2; done
      containers:
      - name: ingest
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: PGHOST
          value: db
        - name: PGDATABASE
          value: inbox
        - name: PGUSER
          value: inbox
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef:
              name: db-auth
              key: password
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: ingest-src
