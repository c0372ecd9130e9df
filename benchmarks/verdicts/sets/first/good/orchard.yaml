# good: the API serves rows from Postgres; it may print connection tracebacks, but only until the database has started.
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
    CREATE TABLE trees (id serial, kind text);
    INSERT INTO trees (kind) VALUES ('pear');
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  replicas: 1
  serviceName: db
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
          value: orchard
        - name: POSTGRES_DB
          value: orchard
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
            - orchard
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
  name: api-src
data:
  main.py: |
    import json, psycopg2, time, traceback
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def sql(query, *args):
        conn = psycopg2.connect(connect_timeout=4)
        try:
            with conn, conn.cursor() as cur:
                cur.execute(query, args or None)
                return cur.fetchall() if cur.description else cur.rowcount
        finally:
            conn.close()

    def serve(route, port=8080, host="0.0.0.0"):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.path = self.path.partition("?")[0]
                self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                try:
                    status, body = (200, "ok") if self.path == "/healthz" else route(self) or (404, {"error": "not found"})
                except Exception as e:
                    traceback.print_exc()
                    status, body = 500, {"error": "internal server error"}
                data = (body if isinstance(body, str) else json.dumps(body, default=str)).encode()
                self.send_response(status)
                self.send_header("Content-Type", "text/plain" if isinstance(body, str) else "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)
            do_GET = do_POST = respond
            def log_request(self, code="-", size="-"):
                if getattr(self, "path", "/healthz") != "/healthz":
                    super().log_request(code, size)
        return ThreadingHTTPServer((host, port), Handler)

    while True:
        try:
            sql("SELECT 1")
            break
        except psycopg2.OperationalError:
            traceback.print_exc()
            time.sleep(3)
    def route(req):
        if req.path in ("/", "/trees"):
            return 200, sql("SELECT id, kind FROM trees")
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 1
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: api
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: PGHOST
          value: db
        - name: PGDATABASE
          value: orchard
        - name: PGUSER
          value: orchard
        - name: PGPASSWORD
          valueFrom:
            secretKeyRef:
              name: db-auth
              key: password
        ports:
        - containerPort: 8080
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /healthz
            port: 8080
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: api-src
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector:
    app: api
  ports:
  - port: 8080
    targetPort: 8080
