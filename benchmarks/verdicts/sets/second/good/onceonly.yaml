# good: Postgres logs duplicate-key errors for redelivered webhooks, which the consumer treats as already handled.
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: vN4-skooh-82k
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-init
data:
  01.sql: |
    CREATE TABLE deliveries (id bigint PRIMARY KEY);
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
apiVersion: v1
kind: ConfigMap
metadata:
  name: consumer-src
data:
  main.py: |
    import contextlib, json, time, psycopg2

    def log(level, msg, **kw):
        print(time.strftime("ts=%FT%TZ"), "level=" + level, "msg=" + json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    def sql(query, *args):
        with contextlib.closing(psycopg2.connect(connect_timeout=5)) as db, db, db.cursor() as cur:
            cur.execute(query, args or None)
            return cur.fetchall() if cur.description else None

    def consume():
        for event in (int(time.time()) // 4 - 1, int(time.time()) // 4):
            try:
                sql("INSERT INTO deliveries VALUES (%s)", event)
                log("info", "delivery processed", id=event)
            except psycopg2.errors.UniqueViolation:
                log("info", "delivery seen before", id=event)
    every(4, consume)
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
          value: hooks
        - name: POSTGRES_USER
          value: hooks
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
            - hooks
            - -d
            - hooks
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
apiVersion: apps/v1
kind: Deployment
metadata:
  name: consumer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: consumer
  template:
    metadata:
      labels:
        app: consumer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: consumer
        image: python:3.15-slim
        env:
        - name: PGHOST
          value: db
        - name: PGUSER
          value: hooks
        - name: PGDATABASE
          value: hooks
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef:
              name: db
              key: password
        volumeMounts:
        - name: src
          mountPath: /app
        command:
        - python
        - -u
        - /app/main.py
      volumes:
      - name: src
        configMap:
          name: consumer-src
