# good: A slow starter: the startup probe fails for about 20 s, within its budget, and then the service works.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pricing-src
data:
  main.py: |
    import http.server, json, time, traceback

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

    log("warn", "spring.jpa.open-in-view is enabled by default")
    for table in ("mortality", "lapse", "expense", "yield"):
        log("info", "Loading table " + table)
        time.sleep(5)
    log("info", "Started PricingApplication")
    serve(lambda r: (200, {"annuity": 14.2}))
---
apiVersion: v1
kind: Service
metadata:
  name: pricing
spec:
  selector:
    app: pricing
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pricing
spec:
  replicas: 1
  selector:
    matchLabels:
      app: pricing
  template:
    metadata:
      labels:
        app: pricing
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: pricing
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
        startupProbe:
          httpGet:
            path: /healthz
            port: 8080
          periodSeconds: 4
          timeoutSeconds: 5
          failureThreshold: 30
        livenessProbe:
          httpGet:
            path: /healthz
            port: 8080
          periodSeconds: 4
          timeoutSeconds: 5
      volumes:
      - name: src
        configMap:
          name: pricing-src
