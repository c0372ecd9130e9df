apiVersion: v1
kind: ConfigMap
metadata:
  name: quotes-src
data:
  main.py: |
    import json, os, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(time.strftime("time=%FT%TZ"), f"level={level} msg={json.dumps(msg)}", *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), flush=True)

    def serve(route, port=8080, host="0.0.0.0"):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                self.path = self.path.partition("?")[0]
                self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                try:
                    status, body = (200, "ok") if self.path == "/healthz" else route(self) or (404, {"error": "not found"})
                except Exception as e:
                    log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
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

    ITEMS = ["Less is more."]
    def route(req):
        if req.path in ("/", "/quotes"):
            return 200, ITEMS
    serve(route, int(os.environ["PORT"])).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: quotes
spec:
  replicas: 2
  selector:
    matchLabels:
      app: quotes
  template:
    metadata:
      labels:
        app: quotes
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: quotes
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: PORT
          value: '8080'
        ports:
        - name: http
          containerPort: 8080
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /healthz
            port: http
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: quotes-src
---
apiVersion: v1
kind: Service
metadata:
  name: quotes
spec:
  selector:
    app: quotes
  ports:
  - port: 80
    targetPort: http
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: banner
spec:
  replicas: 1
  selector:
    matchLabels:
      app: banner
  template:
    metadata:
      labels:
        app: banner
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: banner
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          while true; do
            wget -q -O /tmp/latest http://quotes/quotes && echo "$(date +%T) refreshed $(wc -c </tmp/latest) bytes"
            sleep 5
          done
