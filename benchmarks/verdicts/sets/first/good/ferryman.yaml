# good: the API exits once or twice because Redis is still starting, then runs steadily; the restart count stays above zero.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
spec:
  replicas: 1
  selector:
    matchLabels:
      app: redis
  template:
    metadata:
      labels:
        app: redis
    spec:
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: prepare
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo preparing data directory; sleep 4
      containers:
      - name: redis
        image: redis:7.2
        command:
        - redis-server
        - --protected-mode
        - 'no'
        ports:
        - containerPort: 6379
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 6379
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector:
    app: redis
  ports:
  - port: 6379
    targetPort: 6379
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: api-src
data:
  main.py: |
    import json, redis, threading, time, traceback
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

    store = redis.Redis("redis", socket_connect_timeout=2)
    store.setnx("crossings", 0)
    def route(req):
        if req.path == "/":
            return 200, {"crossings": store.incr("crossings")}
    log("info", "Started application")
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
