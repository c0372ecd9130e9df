# broken: the upgrade changes the pod's release label but the Service still selects the old value, so the Service has no endpoints although the pod is Ready.
apiVersion: v1
kind: ConfigMap
metadata:
  name: menu-src
data:
  main.py: |
    import json, time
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

    ITEMS = ["soup", "pie"]
    def route(req):
        if req.path in ("/", "/dishes"):
            return 200, ITEMS
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: menu
spec:
  replicas: 1
  selector:
    matchLabels:
      app: menu
  template:
    metadata:
      labels:
        app: menu
        release: r42
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: menu
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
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
          name: menu-src
---
apiVersion: v1
kind: Service
metadata:
  name: menu
spec:
  selector:
    app: menu
    release: r41
  ports:
  - port: 80
    targetPort: 8080
