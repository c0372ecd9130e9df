# broken: the root filesystem is read-only and no volume is mounted at the cache directory, so the app crashes at start.
apiVersion: v1
kind: ConfigMap
metadata:
  name: resizer-src
data:
  main.py: |
    import json, os, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(json.dumps({"level": {"debug": 20, "info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), "pid": os.getpid(), **kv, "msg": msg}, default=str), flush=True)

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

    CACHE = os.environ["CACHE_DIR"]
    os.makedirs(CACHE, exist_ok=True)
    def route(req):
        if req.path == "/":
            return 200, {"cached": os.listdir(CACHE)}
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: resizer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: resizer
  template:
    metadata:
      labels:
        app: resizer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: resizer
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: CACHE_DIR
          value: /var/cache/thumbs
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
        - name: tmp
          mountPath: /tmp
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
      volumes:
      - name: src
        configMap:
          name: resizer-src
      - name: tmp
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: resizer
spec:
  selector:
    app: resizer
  ports:
  - port: 8080
    targetPort: 8080
