# good: The Secret and ConfigMap that it refers to are absent but optional; the app warns and serves its defaults.
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags-src
data:
  main.py: |
    import http.server, json, os, time, traceback

    def log(level, msg, **kw):
        print(time.strftime("ts=%FT%TZ"), "level=" + level, "msg=" + json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kw.items()), flush=True)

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

    if not os.environ.get("SENTRY_DSN"):
        log("warn", "SENTRY_DSN is not set, error reporting disabled")
    flags = {"new_checkout": False}
    try:
        flags |= json.load(open("/etc/flags/overrides.json"))
    except FileNotFoundError as e:
        log("warn", "no overrides loaded", error=e)
    serve(lambda r: (200, flags))
---
apiVersion: v1
kind: Service
metadata:
  name: flags
spec:
  selector:
    app: flags
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flags
spec:
  replicas: 1
  selector:
    matchLabels:
      app: flags
  template:
    metadata:
      labels:
        app: flags
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: flags
        image: python:3.15-slim
        env:
        - name: SENTRY_DSN
          valueFrom:
            secretKeyRef:
              name: sentry
              key: dsn
              optional: true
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
        - name: overrides
          mountPath: /etc/flags
        command:
        - python
        - -u
        - /app/main.py
      volumes:
      - name: src
        configMap:
          name: flags-src
      - name: overrides
        configMap:
          name: flag-overrides
          optional: true
