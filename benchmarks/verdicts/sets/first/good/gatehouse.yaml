# good: the API answers 401 to anyone without the token, as designed, and its real client succeeds.
apiVersion: v1
kind: Secret
metadata:
  name: api
data:
  token: dC03N2FjMDFlOQ==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: api-src
data:
  main.py: |
    import json, os, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kv}, default=str), flush=True)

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

    def route(req):
        if req.headers.get("Authorization") != "Bearer " + os.environ["TOKEN"]:
            log("warn", "authentication failed", path=req.path)
            return 401, {"error": "unauthorized"}
        return 200, {"badges": 41}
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
        env:
        - name: TOKEN
          valueFrom:
            secretKeyRef:
              name: api
              key: token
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
  name: sync-src
data:
  main.py: |
    import json, os, time, urllib.request

    def log(level, msg, **kv):
        print(time.strftime("time=%FT%TZ"), f"level={level} msg={json.dumps(msg)}", *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), flush=True)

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

    def step():
        data = json.loads(call("http://api:8080/badges", headers={"Authorization": "Bearer " + os.environ["TOKEN"]}))
        log("info", "synced", badges=data["badges"])
    every(6, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sync
spec:
  replicas: 1
  selector:
    matchLabels:
      app: sync
  template:
    metadata:
      labels:
        app: sync
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: sync
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: TOKEN
          valueFrom:
            secretKeyRef:
              name: api
              key: token
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: sync-src
