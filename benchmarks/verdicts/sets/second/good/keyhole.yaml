# good: Half of the access log is 401 because the client uses challenge-response basic auth; every fetch then succeeds.
apiVersion: v1
kind: Secret
metadata:
  name: dav
stringData:
  password: p0Lk-33vB
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: dav-src
data:
  main.py: |
    import base64, http.server, json, os, traceback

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

    EXPECTED = "Basic " + base64.b64encode(("sync:" + os.environ["PASSWORD"]).encode()).decode()
    def route(r):
        if r.headers.get("Authorization") != EXPECTED:
            return 401, "Unauthorized", ("WWW-Authenticate", 'Basic realm="dav"')
        return 200, "BEGIN:VCALENDAR\nEND:VCALENDAR"
    serve(route)
---
apiVersion: v1
kind: Service
metadata:
  name: dav
spec:
  selector:
    app: dav
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dav
spec:
  replicas: 1
  selector:
    matchLabels:
      app: dav
  template:
    metadata:
      labels:
        app: dav
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: dav
        image: python:3.15-slim
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              name: dav
              key: password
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
          name: dav-src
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
        image: curlimages/curl:8.11.0
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              name: dav
              key: password
        command:
        - sh
        - -c
        - while true; do curl -fsS -m 8 --anyauth -u "sync:$PASSWORD" -o /tmp/team.ics http://dav/team.ics && echo "team.ics updated, $(wc -c < /tmp/team.ics) bytes"; sleep 5; done
