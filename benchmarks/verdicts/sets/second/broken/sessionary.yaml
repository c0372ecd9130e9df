# broken: The session API points at the Redis replica, so every new session fails with READONLY and returns 500.
apiVersion: v1
kind: Service
metadata:
  name: store-a
spec:
  selector:
    app: store-a
  ports:
  - name: main
    port: 6379
    targetPort: 6379
    protocol: TCP
---
apiVersion: v1
kind: Service
metadata:
  name: store-b
spec:
  selector:
    app: store-b
  ports:
  - name: main
    port: 6379
    targetPort: 6379
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sessions-src
data:
  main.py: |
    import http.server, json, os, traceback, uuid, redis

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

    store = redis.Redis(os.environ["STORE"])
    def route(r):
        sid = uuid.uuid4().hex
        store.setex("s:" + sid, 900, "guest")
        return 200, {"session": sid}
    serve(route)
---
apiVersion: v1
kind: Service
metadata:
  name: sessions
spec:
  selector:
    app: sessions
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-a
spec:
  replicas: 1
  selector:
    matchLabels:
      app: store-a
  template:
    metadata:
      labels:
        app: store-a
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.4
        ports:
        - containerPort: 6379
        readinessProbe:
          tcpSocket:
            port: 6379
          periodSeconds: 4
          timeoutSeconds: 5
        command:
        - redis-server
        args:
        - --protected-mode
        - 'no'
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store-b
spec:
  replicas: 1
  selector:
    matchLabels:
      app: store-b
  template:
    metadata:
      labels:
        app: store-b
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.4
        ports:
        - containerPort: 6379
        readinessProbe:
          tcpSocket:
            port: 6379
          periodSeconds: 4
          timeoutSeconds: 5
        command:
        - redis-server
        args:
        - --protected-mode
        - 'no'
        - --replicaof
        - store-a
        - '6379'
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sessions
spec:
  replicas: 1
  selector:
    matchLabels:
      app: sessions
  template:
    metadata:
      labels:
        app: sessions
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: sessions
        image: python:3.15-slim
        env:
        - name: STORE
          value: store-b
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
          name: sessions-src
