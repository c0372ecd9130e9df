# broken: The pod quota of 2 leaves no room for the surge pod and maxUnavailable is 0, so the new release never starts.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: team
spec:
  hard:
    pods: '2'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rates-src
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
                pass
        http.server.ThreadingHTTPServer((host, port), Handler).serve_forever()

    serve(lambda r: (200, {"release": os.environ["RELEASE"], "EUR": 1.08}))
---
apiVersion: v1
kind: Service
metadata:
  name: rates
spec:
  selector:
    app: rates
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rates
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app: rates
  template:
    metadata:
      labels:
        app: rates
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: rates
        image: python:3.15-slim
        env:
        - name: RELEASE
          value: 3.2.0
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
          name: rates-src
