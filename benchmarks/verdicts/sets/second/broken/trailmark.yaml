# broken: The writer role has INSERT on the table but no USAGE on its sequence, so every insert is denied.
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: vN4-tidua-82k
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-init
data:
  01.sql: |
    CREATE TABLE events (id serial PRIMARY KEY, kind text);
    CREATE ROLE writer LOGIN PASSWORD 'w8Hq2-pp';
    GRANT SELECT, INSERT ON events TO writer;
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
kind: Secret
metadata:
  name: writer
stringData:
  password: w8Hq2-pp
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: recorder-src
data:
  main.py: |
    import contextlib, random, time, psycopg2

    def log(level, msg, **kw):
        print(time.strftime("%F %T.000"), level.upper().rjust(5), "1 --- [main] c.n.core.Application :", msg, *(f"[{k}={v}]" for k, v in kw.items()), flush=True)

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

    def record():
        sql("INSERT INTO events (kind) VALUES (%s)", random.choice(["login", "export"]))
        log("info", "Event stored")
    every(3, record)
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
          value: audit
        - name: POSTGRES_USER
          value: audit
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
            - audit
            - -d
            - audit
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
  name: recorder
spec:
  replicas: 1
  selector:
    matchLabels:
      app: recorder
  template:
    metadata:
      labels:
        app: recorder
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: recorder
        image: python:3.15-slim
        env:
        - name: PGHOST
          value: db
        - name: PGUSER
          value: writer
        - name: PGDATABASE
          value: audit
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef:
              name: writer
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
          name: recorder-src
