apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: journal-data
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 100Mi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: journal-src
data:
  main.py: |
    import json, os, sqlite3, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kv}, default=str), flush=True)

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

    def query(q, *args):
        db = sqlite3.connect("/var/lib/journal/journal.db")
        with db:
            rows = db.execute(q, args).fetchall()
        db.close()
        return rows
    query("CREATE TABLE IF NOT EXISTS releases (version TEXT)")
    query("INSERT INTO releases VALUES (?)", os.environ["VERSION"])
    if os.path.exists("/var/lib/journal/journal.pid"):
        log("warn", "stale pid file found, previous shutdown was not clean", integrity=query("PRAGMA integrity_check")[0][0])
    with open("/var/lib/journal/journal.pid", "w") as f:
        f.write(str(os.getpid()))
    serve(lambda req: (200, query("SELECT version FROM releases"))).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: journal
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: journal
  template:
    metadata:
      labels:
        app: journal
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: journal
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: VERSION
          value: 1.2.5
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
        - name: data
          mountPath: /var/lib/journal
      volumes:
      - name: src
        configMap:
          name: journal-src
      - name: data
        persistentVolumeClaim:
          claimName: journal-data
---
apiVersion: v1
kind: Service
metadata:
  name: journal
spec:
  selector:
    app: journal
  ports:
  - port: 8080
    targetPort: 8080
