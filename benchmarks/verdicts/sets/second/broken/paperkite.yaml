# broken: The pod asks for Secret key signing-key but the Secret has signing_key, so the container is never created.
apiVersion: v1
kind: Secret
metadata:
  name: links
stringData:
  signing_key: c81f0e77aa
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: links-src
data:
  main.py: |
    import hmac, http.server, json, os, traceback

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

    KEY = os.environ["SIGNING_KEY"].encode()
    serve(lambda r: (200, {"path": r.path, "sig": hmac.new(KEY, r.path.encode(), "sha256").hexdigest()}))
---
apiVersion: v1
kind: Service
metadata:
  name: links
spec:
  selector:
    app: links
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: links
spec:
  replicas: 1
  selector:
    matchLabels:
      app: links
  template:
    metadata:
      labels:
        app: links
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: links
        image: python:3.15-slim
        env:
        - name: SIGNING_KEY
          valueFrom:
            secretKeyRef:
              name: links
              key: signing-key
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
          name: links-src
