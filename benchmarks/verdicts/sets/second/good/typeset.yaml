# good: A routine rollout; the old pods log an error and exit 1 on SIGTERM, and the new ones warn of a deprecation.
apiVersion: v1
kind: ConfigMap
metadata:
  name: render-src
data:
  main.py: |
    import http.server, json, os, signal, sys, time, traceback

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

    def stop(*_):
        log("error", "server stopped", error="context canceled")
        sys.exit(1)
    signal.signal(signal.SIGTERM, stop)
    log("warn", "option legacy_fonts is deprecated and will be removed in 6.0", version=os.environ["VERSION"])
    serve(lambda r: (200, {"version": os.environ["VERSION"]}))
---
apiVersion: v1
kind: Service
metadata:
  name: render
spec:
  selector:
    app: render
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: render
spec:
  replicas: 2
  selector:
    matchLabels:
      app: render
  template:
    metadata:
      labels:
        app: render
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: render
        image: python:3.15-slim
        env:
        - name: VERSION
          value: 5.4.0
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
          name: render-src
