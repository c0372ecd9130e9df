# broken: the server binds 127.0.0.1, so its exec probe passes but nothing can reach it through the Service.
apiVersion: v1
kind: ConfigMap
metadata:
  name: signer-src
data:
  main.py: |
    import hashlib, json, os, time, traceback
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(time.strftime("[%F %T]"), msg, *(f"{k}={v}" for k, v in kv.items()), flush=True)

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

    def route(req):
        return 200, {"sha256": hashlib.sha256(req.body).hexdigest()}
    host = os.environ.get("HOST", "127.0.0.1")
    log("info", f"Listening at: http://{host}:8080")
    serve(route, 8080, host).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: signer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: signer
  template:
    metadata:
      labels:
        app: signer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: signer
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
          exec:
            command:
            - sh
            - -c
            - wget -q -O /dev/null http://127.0.0.1:8080/healthz
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: signer-src
---
apiVersion: v1
kind: Service
metadata:
  name: signer
spec:
  selector:
    app: signer
  ports:
  - port: 8080
    targetPort: 8080
