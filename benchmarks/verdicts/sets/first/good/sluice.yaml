# good: the crawler fetches every page; the occasional 429 is the API's rate limit, which the crawler honours by backing off.
apiVersion: v1
kind: ConfigMap
metadata:
  name: api-src
data:
  main.py: |
    import json, time, traceback
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
                    super().log_request(code, size)
        return ThreadingHTTPServer((host, port), Handler)

    hits = []
    def route(req):
        hits[:] = [t for t in hits if t > time.time() - 10]
        if len(hits) >= 7 and req.path.startswith("/pages/"):
            return 429, {"error": "too many requests"}
        hits.append(time.time())
        return 200, {"path": req.path}
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 1
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: api
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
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
      volumes:
      - name: src
        configMap:
          name: api-src
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector:
    app: api
  ports:
  - port: 8080
    targetPort: 8080
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: crawler-src
data:
  main.py: |
    import json, os, time, urllib.request

    def log(level, msg, **kv):
        print(json.dumps({"level": {"debug": 20, "info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), "pid": os.getpid(), **kv, "msg": msg}, default=str), flush=True)

    def call(url, data=None, headers={}, method=None, context=None):
        req = urllib.request.Request(url, None if data is None else json.dumps(data).encode(), headers, method=method)
        with urllib.request.urlopen(req, timeout=5, context=context) as r:
            return r.read().decode()

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    page = 1
    def step():
        global page
        try:
            call(f"http://api:8080/pages/{page}")
        except OSError as e:
            log("warn", "fetch failed, backing off", page=page, err=str(e))
            return time.sleep(4)
        log("info", "page saved", page=page)
        page += 1
    every(1, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crawler
spec:
  replicas: 1
  selector:
    matchLabels:
      app: crawler
  template:
    metadata:
      labels:
        app: crawler
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: crawler
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: crawler-src
