# good: the app takes about 20 s to load and its startup probe allows that; the early probe-failure events are harmless.
apiVersion: v1
kind: ConfigMap
metadata:
  name: search-src
data:
  main.py: |
    import json, threading, time, traceback
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(time.strftime("%F %T"), f"{level.upper():>5} 1 --- [{threading.current_thread().name[:10]:>10}] c.n.platform.Application : {msg}", *(f"{k}={v}" for k, v in kv.items()), flush=True)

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
                    log("info", "request", method=self.command, path=self.path, status=int(code))
        return ThreadingHTTPServer((host, port), Handler)

    for part in range(1, 5):
        log("info", "Loading dictionary", part=f"{part}/4")
        time.sleep(5)
    log("info", "Started search")
    serve(lambda req: (200, {"matches": ["apple", "apply"]})).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 1
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      labels:
        app: search
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: search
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
        startupProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /healthz
            port: 8080
          failureThreshold: 30
        livenessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /healthz
            port: 8080
      volumes:
      - name: src
        configMap:
          name: search-src
---
apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  selector:
    app: search
  ports:
  - port: 8080
    targetPort: 8080
