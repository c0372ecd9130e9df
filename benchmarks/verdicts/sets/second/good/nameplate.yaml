# good: The upgrade adds a second Service name and moves the client to it; the old Service stays and selects the same pods.
apiVersion: v1
kind: Service
metadata:
  name: directory
spec:
  selector:
    app: people
  ports:
  - name: main
    port: 8000
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: people-src
data:
  main.py: |
    import http.server, json, traceback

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

    serve(lambda r: (200, {"name": "R. Okafor"}))
---
apiVersion: v1
kind: Service
metadata:
  name: people
spec:
  selector:
    app: people
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: badges-src
data:
  main.py: |
    import json, os, time, urllib.request

    def log(level, msg, **kw):
        print(json.dumps({"level": {"info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), **kw, "msg": msg}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    def call(url, data=None, headers={}):
        with urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=8) as r:
            return r.read().decode()

    def lookup():
        log("info", "lookup", reply=call(os.environ["UPSTREAM"] + "/people/7"), upstream=os.environ["UPSTREAM"])
    every(4, lookup)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: people
spec:
  replicas: 1
  selector:
    matchLabels:
      app: people
  template:
    metadata:
      labels:
        app: people
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: people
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
      volumes:
      - name: src
        configMap:
          name: people-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: badges
spec:
  replicas: 1
  selector:
    matchLabels:
      app: badges
  template:
    metadata:
      labels:
        app: badges
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: badges
        image: python:3.15-slim
        env:
        - name: UPSTREAM
          value: http://directory:8000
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
          name: badges-src
