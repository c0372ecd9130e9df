# broken: The proxy limits bodies to 100k while every scan is about 300 kB, so all uploads get 413.
apiVersion: v1
kind: ConfigMap
metadata:
  name: archive-src
data:
  main.py: |
    import hashlib, http.server, json, traceback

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

    serve(lambda r: (201, {"sha": hashlib.sha256(r.body).hexdigest()}))
---
apiVersion: v1
kind: Service
metadata:
  name: archive
spec:
  selector:
    app: archive
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: intake-conf
data:
  default.conf: |
    server {
      listen 80;
      location = /healthz { access_log off; return 200 "ok"; }
      client_max_body_size 100k;
      location / { proxy_pass http://archive; }
    }
---
apiVersion: v1
kind: Service
metadata:
  name: intake
spec:
  selector:
    app: intake
  ports:
  - name: main
    port: 80
    targetPort: 80
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scanner-src
data:
  main.py: |
    import os, random, time, urllib.request

    def log(level, msg, **kw):
        print(time.strftime("[%d/%b/%Y %T]"), msg, *(f"{k}: {v}" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    def call(url, data=None, headers={}):
        with urllib.request.urlopen(urllib.request.Request(url, data, headers), timeout=8) as r:
            return r.read().decode()

    def upload():
        log("info", "uploaded", receipt=call("http://intake/scans", os.urandom(random.randint(280000, 320000))))
    every(4, upload)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: archive
spec:
  replicas: 1
  selector:
    matchLabels:
      app: archive
  template:
    metadata:
      labels:
        app: archive
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: archive
        image: python:3.15-slim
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
          name: archive-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: intake
spec:
  replicas: 1
  selector:
    matchLabels:
      app: intake
  template:
    metadata:
      labels:
        app: intake
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: nginx
        image: nginx:1.27
        ports:
        - containerPort: 80
        readinessProbe:
          httpGet:
            path: /healthz
            port: 80
          periodSeconds: 4
          timeoutSeconds: 5
        volumeMounts:
        - name: conf
          mountPath: /etc/nginx/conf.d
      volumes:
      - name: conf
        configMap:
          name: intake-conf
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanner
spec:
  replicas: 1
  selector:
    matchLabels:
      app: scanner
  template:
    metadata:
      labels:
        app: scanner
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: scanner
        image: python:3.15-slim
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
          name: scanner-src
