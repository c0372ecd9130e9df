# good: A read-through memcached cache; the logged misses are normal and are filled at once.
apiVersion: v1
kind: Service
metadata:
  name: memcached
spec:
  selector:
    app: memcached
  ports:
  - name: main
    port: 11211
    targetPort: 11211
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: facts-src
data:
  main.py: |
    import hashlib, http.server, json, socket, time, traceback

    def log(level, msg, **kw):
        print(json.dumps({"level": {"info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), **kw, "msg": msg}, default=str), flush=True)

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

    def route(r):
        key = hashlib.md5(r.path.encode()).hexdigest().encode()
        with socket.create_connection(("memcached", 11211), 3) as s, s.makefile("rb") as f:
            s.sendall(b"get %s\r\n" % key)
            if f.readline().startswith(b"VALUE"):
                return 200, f.readline().decode().strip()
            log("info", "cache lookup: key not found", path=r.path)
            s.sendall(b"set %s 0 20 32\r\n%s\r\n" % (key, key))
            f.readline()
        return 200, key.decode()
    serve(route)
---
apiVersion: v1
kind: Service
metadata:
  name: facts
spec:
  selector:
    app: facts
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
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
          tcpSocket:
            port: 11211
          periodSeconds: 4
          timeoutSeconds: 5
        command:
        - memcached
        - -u
        - nobody
        - -m
        - '32'
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: facts
spec:
  replicas: 1
  selector:
    matchLabels:
      app: facts
  template:
    metadata:
      labels:
        app: facts
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: facts
        image: python:3.15-slim
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet:
            path: /facts/1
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
          name: facts-src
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
        image: curlimages/curl:8.11.0
        command:
        - sh
        - -c
        - n=0; while true; do n=$((n % 7 + 1)); curl -s -m 5 -o /dev/null -w "fact $n %{http_code}\n" http://facts/facts/$n; sleep 4; done
