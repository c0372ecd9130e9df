# broken: Readiness needs a quorum of peers but the StatefulSet starts pods in order, so pod 0 is never ready and the others are never created.
apiVersion: v1
kind: Service
metadata:
  name: coord
spec:
  selector:
    app: coord
  ports:
  - name: main
    port: 8080
    targetPort: 8080
    protocol: TCP
  clusterIP: None
  publishNotReadyAddresses: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: coord-src
data:
  main.py: |
    import http.server, json, time, traceback, urllib.request

    def log(level, msg, **kw):
        print(time.strftime("ts=%FT%TZ"), "level=" + level, "msg=" + json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kw.items()), flush=True)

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

    def call(url, data=None, headers={}):
        with urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=8) as r:
            return r.read().decode()

    def alive(n):
        try:
            return call(f"http://coord-{n}.coord:8080/healthz") == "ok"
        except OSError:
            return False
    def route(r):
        votes = sum(map(alive, range(3)))
        log("info", "election round", votes=votes, need=2)
        return (200 if votes >= 2 else 503), {"votes": votes}
    serve(route)
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coord
spec:
  replicas: 3
  serviceName: coord
  podManagementPolicy: OrderedReady
  selector:
    matchLabels:
      app: coord
  template:
    metadata:
      labels:
        app: coord
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: coord
        image: python:3.15-slim
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet:
            path: /ready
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
          name: coord-src
