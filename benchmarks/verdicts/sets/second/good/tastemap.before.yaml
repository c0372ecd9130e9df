apiVersion: v1
kind: Service
metadata:
  name: recs
spec:
  selector:
    app: recs
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: recs-stable-src
data:
  main.py: |
    import http.server, json, os, traceback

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

    serve(lambda r: (200, {"model": os.environ["MODEL"], "items": [3, 14, 15]}))
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recs-stable
spec:
  replicas: 2
  selector:
    matchLabels:
      app: recs
      track: stable
  template:
    metadata:
      labels:
        app: recs
        track: stable
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: recs-stable
        image: python:3.15-slim
        env:
        - name: MODEL
          value: m41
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
          name: recs-stable-src
