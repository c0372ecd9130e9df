# good: A migration Job adds a column; the new API pod may fail readiness until it has run, then serves the old data.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: db
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: vN4-snaol-82k
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-init
data:
  01.sql: |
    CREATE TABLE loans (id serial, title text);
    INSERT INTO loans (title) VALUES ('Emma');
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
  name: loans-src-2
data:
  main.py: |
    import contextlib, http.server, json, traceback, psycopg2

    def serve(route, port=8080, host=""):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                try:
                    code, out, *extra = (200, "ok") if self.path == "/healthz" else route(self)
                except Exception:
                    traceback.print_exc()
                    code, out, extra = 500, "Internal Server Error", []
                data = (out if isinstance(out, str) else json.dumps(out, default=str)).encode()
                self.send_response(code)
                for k, v in [("Content-Length", len(data)), *extra]:
                    self.send_header(k, v)
                self.end_headers()
                self.wfile.write(data)
            do_POST = do_GET
            def log_message(self, fmt, *args):
                pass
        http.server.ThreadingHTTPServer((host, port), Handler).serve_forever()

    def sql(query, *args):
        with contextlib.closing(psycopg2.connect(connect_timeout=5)) as db, db, db.cursor() as cur:
            cur.execute(query, args or None)
            return cur.fetchall() if cur.description else None

    serve(lambda r: (200, sql("SELECT title, renewals FROM loans")))
---
apiVersion: v1
kind: Service
metadata:
  name: loans
spec:
  selector:
    app: loans
  ports:
  - name: main
    port: 80
    targetPort: 8080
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
          value: loans
        - name: POSTGRES_USER
          value: loans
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
            - loans
            - -d
            - loans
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
        persistentVolumeClaim:
          claimName: db
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: loans
spec:
  replicas: 1
  selector:
    matchLabels:
      app: loans
  template:
    metadata:
      labels:
        app: loans
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: loans
        image: python:3.15-slim
        env:
        - name: PGHOST
          value: db
        - name: PGUSER
          value: loans
        - name: PGDATABASE
          value: loans
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef:
              name: db
              key: password
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet:
            path: /loans
            port: 8080
          periodSeconds: 4
          timeoutSeconds: 5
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
          name: loans-src-2
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-0002
spec:
  template:
    metadata:
      labels:
        app: migrate-0002
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: migrate
        image: postgres:15
        env:
        - name: PGHOST
          value: db
        - name: PGUSER
          value: loans
        - name: PGDATABASE
          value: loans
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
          psql -v ON_ERROR_STOP=1 -c "ALTER TABLE loans ADD COLUMN IF NOT EXISTS renewals int NOT NULL DEFAULT 0"
      restartPolicy: Never
