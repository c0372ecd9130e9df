# good: Prometheus scrapes its target; the Watchdog alert always fires by design and the error counter stays at zero.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lift-src
data:
  main.py: |
    import http.server, json, time, traceback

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

    serve(lambda r: (200, "lift_trips_total %d\nlift_errors_total 0\n" % time.monotonic(), ("Content-Type", "text/plain; version=0.0.4")))
---
apiVersion: v1
kind: Service
metadata:
  name: lift
spec:
  selector:
    app: lift
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prometheus
data:
  prometheus.yml: |
    global:
      scrape_interval: 5s
      evaluation_interval: 5s
    rule_files: [rules.yml]
    scrape_configs:
    - job_name: lift
      static_configs:
      - targets: ["lift:80"]
  rules.yml: |
    groups:
    - name: lift
      rules:
      - alert: Watchdog
        expr: vector(1)
        labels: {severity: none}
      - alert: LiftDown
        expr: up == 0
        for: 5m
        labels: {severity: critical}
---
apiVersion: v1
kind: Service
metadata:
  name: prometheus
spec:
  selector:
    app: prometheus
  ports:
  - name: main
    port: 9090
    targetPort: 9090
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lift
spec:
  replicas: 1
  selector:
    matchLabels:
      app: lift
  template:
    metadata:
      labels:
        app: lift
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: lift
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
          name: lift-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: prometheus
spec:
  replicas: 1
  selector:
    matchLabels:
      app: prometheus
  template:
    metadata:
      labels:
        app: prometheus
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: prometheus
        image: prom/prometheus:v2.55.0
        ports:
        - containerPort: 9090
        readinessProbe:
          httpGet:
            path: /-/ready
            port: 9090
          periodSeconds: 4
          timeoutSeconds: 5
        volumeMounts:
        - name: conf
          mountPath: /etc/prometheus
        - name: data
          mountPath: /prometheus
        args:
        - --config.file=/etc/prometheus/prometheus.yml
        - --storage.tsdb.path=/prometheus
      volumes:
      - name: conf
        configMap:
          name: prometheus
      - name: data
        emptyDir: {}
