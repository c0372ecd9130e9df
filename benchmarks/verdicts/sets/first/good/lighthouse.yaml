# good: Prometheus scrapes its target successfully; the always-firing Watchdog alert and the error-named metrics are normal.
apiVersion: v1
kind: ConfigMap
metadata:
  name: payments-src
data:
  main.py: |
    import json, time, traceback
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
                pass
        return ThreadingHTTPServer((host, port), Handler)

    START = time.time()
    def route(req):
        if req.path == "/metrics":
            return 200, f"payments_uptime_seconds {time.time() - START:.0f}\npayments_errors_total 0\n"
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
spec:
  replicas: 1
  selector:
    matchLabels:
      app: payments
  template:
    metadata:
      labels:
        app: payments
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: payments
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
          name: payments-src
---
apiVersion: v1
kind: Service
metadata:
  name: payments
spec:
  selector:
    app: payments
  ports:
  - port: 8080
    targetPort: 8080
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
    - job_name: payments
      static_configs:
      - targets: ["payments:8080"]
  rules.yml: |
    groups:
    - name: general
      rules:
      - alert: Watchdog
        expr: vector(1)
        labels: {severity: none}
      - alert: PaymentErrors
        expr: rate(payments_errors_total[5m]) > 0
        labels: {severity: critical}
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
        image: prom/prometheus:v2.53.0
        ports:
        - containerPort: 9090
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /-/ready
            port: 9090
        volumeMounts:
        - name: conf
          mountPath: /etc/prometheus
      volumes:
      - name: conf
        configMap:
          name: prometheus
---
apiVersion: v1
kind: Service
metadata:
  name: prometheus
spec:
  selector:
    app: prometheus
  ports:
  - port: 9090
    targetPort: 9090
