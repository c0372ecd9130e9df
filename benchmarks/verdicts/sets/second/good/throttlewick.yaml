# good: The importer sometimes hits the rate limit, waits as told, and imports every page.
apiVersion: v1
kind: ConfigMap
metadata:
  name: catalog-src
data:
  main.py: |
    import http.server, json, time, traceback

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

    recent = []
    def route(r):
        recent[:] = [t for t in recent if t > time.time() - 5]
        if len(recent) >= 4:
            return 429, "Too Many Requests", ("Retry-After", "3")
        recent.append(time.time())
        return 200, {"items": 50}
    serve(route)
---
apiVersion: v1
kind: Service
metadata:
  name: catalog
spec:
  selector:
    app: catalog
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: importer-src
data:
  main.py: |
    import json, time, urllib.request

    def log(level, msg, **kw):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kw}, default=str), flush=True)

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

    page = 1
    def fetch():
        global page
        try:
            call(f"http://catalog/items?page={page}")
        except urllib.error.HTTPError as e:
            if e.code != 429:
                raise
            log("warn", "rate limited", page=page, retry_after=e.headers["Retry-After"])
            return time.sleep(int(e.headers["Retry-After"]))
        log("info", "page imported", page=page)
        page += 1
    every(1, fetch)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
spec:
  replicas: 1
  selector:
    matchLabels:
      app: catalog
  template:
    metadata:
      labels:
        app: catalog
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: catalog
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
          name: catalog-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: importer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: importer
  template:
    metadata:
      labels:
        app: importer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: importer
        image: python:3.15-slim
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
          name: importer-src
