# good: an error tracker that stores every report it is sent; its logs quote other programs' exceptions as data.
apiVersion: v1
kind: ConfigMap
metadata:
  name: collector-src
data:
  main.py: |
    import json, time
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

    seen = {}
    def route(req):
        if req.command == "POST" and req.path == "/events":
            event = json.loads(req.body)
            seen[event["title"]] = seen.get(event["title"], 0) + 1
            log("info", "event stored", project=event["project"], severity="error", title=event["title"])
            return 202, {"stored": True}
        if req.path == "/":
            return 200, {"issues": seen}
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: collector
spec:
  replicas: 1
  selector:
    matchLabels:
      app: collector
  template:
    metadata:
      labels:
        app: collector
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: collector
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
          name: collector-src
---
apiVersion: v1
kind: Service
metadata:
  name: collector
spec:
  selector:
    app: collector
  ports:
  - port: 8080
    targetPort: 8080
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: relay-src
data:
  main.py: |
    import json, random, time, urllib.request

    def log(level, msg, **kv):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kv}, default=str), flush=True)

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

    TITLES = ["java.lang.NullPointerException at CartView.render", "FATAL EXCEPTION: main OutOfMemoryError", "ConnectException: Connection refused"]
    every(3, lambda: call("http://collector:8080/events", {"project": "android", "title": random.choice(TITLES)}))
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: relay
spec:
  replicas: 1
  selector:
    matchLabels:
      app: relay
  template:
    metadata:
      labels:
        app: relay
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: relay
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
          name: relay-src
