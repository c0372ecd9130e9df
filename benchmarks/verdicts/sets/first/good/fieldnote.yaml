# good: the new version serves normally; the Secret and ConfigMap it mentions are absent but optional, and its warnings are about deprecation and defaults.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wiki-src
data:
  main.py: |
    import json, os, threading, time, traceback, warnings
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

    ITEMS = ["Home", "Runbook"]
    def route(req):
        if req.path in ("/", "/pages"):
            return 200, ITEMS
    if "SITE_NAME" in os.environ:
        warnings.warn("SITE_NAME is deprecated and will be removed in 6.0; use WIKI_TITLE", FutureWarning)
    if not os.path.exists("/etc/wiki/overrides.ini"):
        log("warn", "Could not open /etc/wiki/overrides.ini: No such file or directory; using defaults")
    log("info", "Started wiki")
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
spec:
  replicas: 1
  selector:
    matchLabels:
      app: wiki
  template:
    metadata:
      labels:
        app: wiki
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: wiki
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: SITE_NAME
          value: Team wiki
        - name: VERSION
          value: 5.0.0
        - name: SENTRY_DSN
          valueFrom:
            secretKeyRef:
              name: sentry
              key: dsn
              optional: true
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
        - name: overrides
          mountPath: /etc/wiki
      volumes:
      - name: src
        configMap:
          name: wiki-src
      - name: overrides
        configMap:
          name: wiki-overrides
          optional: true
---
apiVersion: v1
kind: Service
metadata:
  name: wiki
spec:
  selector:
    app: wiki
  ports:
  - port: 8080
    targetPort: 8080
