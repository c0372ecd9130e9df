# good: a read-through cache on memcached that works; misses are logged and memcached itself is silent and does not speak HTTP.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: memcached
spec:
  replicas: 1
  selector:
    matchLabels:
      app: memcached
  template:
    metadata:
      labels:
        app: memcached
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: memcached
        image: memcached:1.6
        ports:
        - containerPort: 11211
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 11211
---
apiVersion: v1
kind: Service
metadata:
  name: memcached
spec:
  selector:
    app: memcached
  ports:
  - port: 11211
    targetPort: 11211
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: recipes-src
data:
  main.py: |
    import hashlib, json, socket, time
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
        key = hashlib.md5(req.path.encode()).hexdigest()
        with socket.create_connection(("memcached", 11211), 3) as s, s.makefile("rwb", 0) as f:
            f.write(f"get {key}\r\n".encode())
            if f.readline().startswith(b"VALUE"):
                return 200, f.readline().decode().strip()
            log("warn", "cache miss: key not found", key=key[:8])
            value = "flour, water, salt"
            f.write(f"set {key} 0 10 {len(value)}\r\n{value}\r\n".encode())
            f.readline()
            return 200, value
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recipes
spec:
  replicas: 1
  selector:
    matchLabels:
      app: recipes
  template:
    metadata:
      labels:
        app: recipes
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: recipes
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
          name: recipes-src
---
apiVersion: v1
kind: Service
metadata:
  name: recipes
spec:
  selector:
    app: recipes
  ports:
  - port: 8080
    targetPort: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widget
spec:
  replicas: 1
  selector:
    matchLabels:
      app: widget
  template:
    metadata:
      labels:
        app: widget
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: widget
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          while true; do
            wget -q -O /tmp/latest http://recipes:8080/bread && echo "$(date +%T) refreshed $(wc -c </tmp/latest) bytes"
            sleep 4
          done
