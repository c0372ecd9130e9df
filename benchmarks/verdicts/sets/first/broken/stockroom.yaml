# broken: the API's database role has only SELECT on the table, so reads and health checks work but every stock movement fails with permission denied.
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
    CREATE TABLE movements (sku text, qty int);
    CREATE ROLE inventory LOGIN PASSWORD 'Vt7qLm20xa';
    GRANT SELECT ON movements TO inventory;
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
          value: stock
        - name: POSTGRES_DB
          value: stock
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
            - stock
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
    import json, psycopg2, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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

    def serve(route, port=8080, host="0.0.0.0"):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.path = self.path.partition("?")[0]
                self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                try:
                    status, body = (200, "ok") if self.path == "/healthz" else route(self) or (404, {"error": "not found"})
                except Exception as e:
                    log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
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
                    log("info", "request", method=self.command, path=self.path, status=int(code))
        return ThreadingHTTPServer((host, port), Handler)

    def route(req):
        if req.command == "POST" and req.path == "/movements":
            m = json.loads(req.body)
            return 201, {"rows": sql("INSERT INTO movements VALUES (%s, %s)", m["sku"], m["qty"])}
        if req.path == "/":
            return 200, {"stock": sql("SELECT sku, sum(qty) FROM movements GROUP BY sku")}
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
          value: stock
        - name: PGUSER
          value: inventory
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
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scanner-src
data:
  main.py: |
    import json, random, time, urllib.request

    def log(level, msg, **kv):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kv}, default=str), flush=True)

    def call(url, data=None, headers={}, method=None, context=None):
        req = urllib.request.Request(url, None if data is None else json.dumps(data).encode(), headers, method=method)
        with urllib.request.urlopen(req, timeout=5, context=context) as r:
            return r.read().decode()

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    def step():
        call("http://api:8080/movements", {"sku": "A-17", "qty": random.randint(1, 6)})
        log("info", "scan uploaded")
    every(5, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanner
spec:
  replicas: 1
  selector:
    matchLabels:
      app: scanner
  template:
    metadata:
      labels:
        app: scanner
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: scanner
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: scanner-src
