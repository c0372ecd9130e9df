# broken: Start-up takes 40 s but the liveness probe kills the container after about 15 s, so it restarts forever and never serves.
apiVersion: v1
kind: ConfigMap
metadata:
  name: search-src
data:
  main.py: |
    import http.server, json, os, time, traceback

    def log(level, msg, **kw):
        print(time.strftime("%F %T.000"), level.upper().rjust(5), "1 --- [main] c.n.core.Application :", msg, *(f"[{k}={v}]" for k, v in kw.items()), flush=True)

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

    for n in range(1, 9):
        log("info", f"Loading index segment {n}/8")
        time.sleep(float(os.environ.get("SEGMENT_PAUSE", 5)))
    log("info", "Started SearchApplication")
    serve(lambda r: (200, {"hits": []}))
---
apiVersion: v1
kind: Service
metadata:
  name: search
spec:
  selector:
    app: search
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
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
        livenessProbe:
          httpGet:
            path: /healthz
            port: 8080
          periodSeconds: 4
          timeoutSeconds: 5
          initialDelaySeconds: 5
          failureThreshold: 3
      volumes:
      - name: src
        configMap:
          name: search-src
