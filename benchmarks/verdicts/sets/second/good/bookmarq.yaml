# good: The API prints connection tracebacks while Postgres initialises, then connects and serves.
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: vN4-flehs-82k
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: db-init
data:
  01.sql: |
    CREATE TABLE books (title text);
    INSERT INTO books VALUES ('Dune');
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
  name: shelf-src
data:
  main.py: |
    import contextlib, http.server, json, time, traceback, psycopg2

    def log(level, msg, **kw):
        print(time.strftime("[%d/%b/%Y %T]"), msg, *(f"{k}: {v}" for k, v in kw.items()), flush=True)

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
                if self.path != "/healthz":
                    super().log_message(fmt, *args)
        http.server.ThreadingHTTPServer((host, port), Handler).serve_forever()

    def sql(query, *args):
        with contextlib.closing(psycopg2.connect(connect_timeout=5)) as db, db, db.cursor() as cur:
            cur.execute(query, args or None)
            return cur.fetchall() if cur.description else None

    while True:
        try:
            sql("SELECT 1")
            break
        except psycopg2.OperationalError:
            traceback.print_exc()
            time.sleep(2)
    log("info", "Listening at: http://0.0.0.0:8080")
    serve(lambda r: (200, sql("SELECT title FROM books")))
---
apiVersion: v1
kind: Service
metadata:
  name: shelf
spec:
  selector:
    app: shelf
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
          value: shelf
        - name: POSTGRES_USER
          value: shelf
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
            - shelf
            - -d
            - shelf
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
  name: shelf
spec:
  replicas: 1
  selector:
    matchLabels:
      app: shelf
  template:
    metadata:
      labels:
        app: shelf
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: shelf
        image: python:3.15-slim
        env:
        - name: PGHOST
          value: db
        - name: PGUSER
          value: shelf
        - name: PGDATABASE
          value: shelf
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef:
              name: db
              key: password
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet:
            path: /healthz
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
          name: shelf-src
