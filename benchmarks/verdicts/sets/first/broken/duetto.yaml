# broken: the app and its metrics sidecar both bind port 8080 in one pod, so the app exits with address in use and crash-loops.
apiVersion: v1
kind: ConfigMap
metadata:
  name: playlist-src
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

    ITEMS = ["Aria", "Gigue"]
    def route(req):
        if req.path in ("/", "/tracks"):
            return 200, ITEMS
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: playlist
spec:
  replicas: 1
  selector:
    matchLabels:
      app: playlist
  template:
    metadata:
      labels:
        app: playlist
    spec:
      terminationGracePeriodSeconds: 1
      initContainers:
      - name: metrics
        image: busybox:1.36
        command:
        - sh
        - -c
        - |
          echo "playlist_build_info 1" > /www/metrics
          exec httpd -f -p 0.0.0.0:8080 -h /www
        volumeMounts:
        - name: metrics
          mountPath: /www
        restartPolicy: Always
        startupProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 8080
      containers:
      - name: playlist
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
          tcpSocket:
            port: 8080
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: playlist-src
      - name: metrics
        emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: playlist
spec:
  selector:
    app: playlist
  ports:
  - port: 8080
    targetPort: 8080
