# broken: The notes API binds to 127.0.0.1, so its exec probe passes but the proxy gets connection refused and returns 502.
apiVersion: v1
kind: ConfigMap
metadata:
  name: notes-src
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
                pass
        http.server.ThreadingHTTPServer((host, port), Handler).serve_forever()

    HOST = os.environ.get("BIND", "127.0.0.1")
    log("info", f"Running on http://{HOST}:8080")
    serve(lambda r: (200, {"notes": []}), host=HOST)
---
apiVersion: v1
kind: Service
metadata:
  name: notes
spec:
  selector:
    app: notes
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: front-conf
data:
  default.conf: |
    server {
      listen 80;
      location = /healthz { access_log off; return 200 "ok"; }
      location / { proxy_pass http://notes; }
    }
---
apiVersion: v1
kind: Service
metadata:
  name: front
spec:
  selector:
    app: front
  ports:
  - name: main
    port: 80
    targetPort: 80
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: notes
spec:
  replicas: 1
  selector:
    matchLabels:
      app: notes
  template:
    metadata:
      labels:
        app: notes
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: notes
        image: python:3.15-slim
        ports:
        - containerPort: 8080
        readinessProbe:
          exec:
            command:
            - python
            - -S
            - -c
            - import socket; socket.create_connection(("127.0.0.1", 8080))
          periodSeconds: 6
          timeoutSeconds: 10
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
          name: notes-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: front
spec:
  replicas: 1
  selector:
    matchLabels:
      app: front
  template:
    metadata:
      labels:
        app: front
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: nginx
        image: nginx:1.27
        ports:
        - containerPort: 80
        readinessProbe:
          httpGet:
            path: /healthz
            port: 80
          periodSeconds: 4
          timeoutSeconds: 5
        volumeMounts:
        - name: conf
          mountPath: /etc/nginx/conf.d
      volumes:
      - name: conf
        configMap:
          name: front-conf
