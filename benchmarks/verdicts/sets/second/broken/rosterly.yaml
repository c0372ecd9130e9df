# broken: ALLOWED_HOSTS rejects the pod IP that the kubelet sends as Host, so readiness gets 400 and the Service never has an endpoint.
apiVersion: v1
kind: ConfigMap
metadata:
  name: roster-src
data:
  main.py: |
    import http.server, json, os, time, traceback

    def log(level, msg, **kw):
        print(time.strftime("[%d/%b/%Y %T]"), msg, *(f"{k}: {v}" for k, v in kw.items()), flush=True)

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

    ALLOWED = os.environ["ALLOWED_HOSTS"].split(",")
    def route(r):
        host = r.headers["Host"].split(":")[0]
        if "*" not in ALLOWED and host not in ALLOWED:
            log("warn", f"Invalid HTTP_HOST header: {host!r}")
            return 400, "Bad Request"
        return 200, {"shifts": ["early", "late"]}
    serve(route)
---
apiVersion: v1
kind: Service
metadata:
  name: roster
spec:
  selector:
    app: roster
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: roster
spec:
  replicas: 1
  selector:
    matchLabels:
      app: roster
  template:
    metadata:
      labels:
        app: roster
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: roster
        image: python:3.15-slim
        env:
        - name: ALLOWED_HOSTS
          value: roster,localhost
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet:
            path: /status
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
          name: roster-src
