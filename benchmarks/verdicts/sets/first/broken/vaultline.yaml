# broken: the rates server's certificate is for rates.internal but the client dials rates, so TLS verification fails on every call and no prices are computed.
apiVersion: v1
kind: Secret
metadata:
  name: rates-tls
data:
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJvekNDQVVpZ0F3SUJBZ0lVQWRKeXh4T2dPeDcwR2prMVJCZ1BKYnN3dytZd0NnWUlLb1pJemowRUF3SXcKR1RFWE1CVUdBMVVFQXd3T2NtRjBaWE11YVc1MFpYSnVZV3d3SGhjTk1qY3dNVEE1TVRNMU5ETXhXaGNOTXpjdwpNVEEyTVRNMU5ETXhXakFaTVJjd0ZRWURWUVFEREE1eVlYUmxjeTVwYm5SbGNtNWhiREJaTUJNR0J5cUdTTTQ5CkFnRUdDQ3FHU000OUF3RUhBMElBQkJpTGZ6THZGeldxUy8yelQzK2ZLZnd5a2Q4M3JVcU80WkJ6MXNtNm5GUGwKeXlzRUpwK3pXR0hQU0ZGV0RoYzZTaVM2UkYxSnp3YkkvYWtLU01MR2VUeWpiakJzTUIwR0ExVWREZ1FXQkJTZwpUZXd6UjNHS2I0Zm5HOFJYME1IdGJmWmVGakFmQmdOVkhTTUVHREFXZ0JTZ1Rld3pSM0dLYjRmbkc4UlgwTUh0CmJmWmVGakFQQmdOVkhSTUJBZjhFQlRBREFRSC9NQmtHQTFVZEVRUVNNQkNDRG5KaGRHVnpMbWx1ZEdWeWJtRnMKTUFvR0NDcUdTTTQ5QkFNQ0Ewa0FNRVlDSVFDWHdCNWoxRFBkUmd1ZGllRFZZWC80TmpOR2RJMm5wVDlIL1RkZAphMHQxMFFJaEFLSUcxbmpkQ2NFOVZzSXpaRUZXOXpsa1BPUVk0MCtiM01wLzRtZGt2TVlNCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ0Q4VHRnQ3JFK28wOTdoRTMKV2NMelV0Q2Z4Y3M0WjRrRndoQWVSc2tobWEraFJBTkNBQVFZaTM4eTd4YzFxa3Y5czA5L255bjhNcEhmTjYxSwpqdUdRYzliSnVweFQ1Y3NyQkNhZnMxaGh6MGhSVmc0WE9rb2t1a1JkU2M4R3lQMnBDa2pDeG5rOAotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rates-ca
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBozCCAUigAwIBAgIUAdJyxxOgOx70Gjk1RBgPJbsww+YwCgYIKoZIzj0EAwIw
    GTEXMBUGA1UEAwwOcmF0ZXMuaW50ZXJuYWwwHhcNMjcwMTA5MTM1NDMxWhcNMzcw
    MTA2MTM1NDMxWjAZMRcwFQYDVQQDDA5yYXRlcy5pbnRlcm5hbDBZMBMGByqGSM49
    AgEGCCqGSM49AwEHA0IABBiLfzLvFzWqS/2zT3+fKfwykd83rUqO4ZBz1sm6nFPl
    yysEJp+zWGHPSFFWDhc6SiS6RF1JzwbI/akKSMLGeTyjbjBsMB0GA1UdDgQWBBSg
    TewzR3GKb4fnG8RX0MHtbfZeFjAfBgNVHSMEGDAWgBSgTewzR3GKb4fnG8RX0MHt
    bfZeFjAPBgNVHRMBAf8EBTADAQH/MBkGA1UdEQQSMBCCDnJhdGVzLmludGVybmFs
    MAoGCCqGSM49BAMCA0kAMEYCIQCXwB5j1DPdRgudieDVYX/4NjNGdI2npT9H/Tdd
    a0t10QIhAKIG1njdCcE9VsIzZEFW9zlkPOQY40+b3Mp/4mdkvMYM
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: rates-src
data:
  main.py: |
    import json, ssl, time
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

    ITEMS = {"EUR": 1.08}
    def route(req):
        if req.path in ("/", "/rates"):
            return 200, ITEMS
    ctx = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ctx.load_cert_chain("/tls/tls.crt", "/tls/tls.key")
    server = serve(route, 8443)
    server.socket = ctx.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rates
spec:
  replicas: 1
  selector:
    matchLabels:
      app: rates
  template:
    metadata:
      labels:
        app: rates
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: rates
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        ports:
        - containerPort: 8443
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 8443
        volumeMounts:
        - name: src
          mountPath: /app
        - name: tls
          mountPath: /tls
      volumes:
      - name: src
        configMap:
          name: rates-src
      - name: tls
        secret:
          secretName: rates-tls
---
apiVersion: v1
kind: Service
metadata:
  name: rates
spec:
  selector:
    app: rates
  ports:
  - port: 8443
    targetPort: 8443
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pricer-src
data:
  main.py: |
    import json, ssl, time, urllib.request

    def log(level, msg, **kv):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kv}, default=str), flush=True)

    def call(url, data=None, headers={}, method=None, context=None):
        req = urllib.request.Request(url, None if data is None else json.dumps(data).encode(), headers, method=method)
        with urllib.request.urlopen(req, timeout=5, context=context) as r:
            return r.read().decode()

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    ctx = ssl.create_default_context(cafile="/ca/ca.crt")
    def step():
        rates = json.loads(call("https://rates:8443/rates", context=ctx))
        log("info", "prices updated", eur=rates["EUR"])
    every(6, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pricer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: pricer
  template:
    metadata:
      labels:
        app: pricer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: pricer
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        volumeMounts:
        - name: src
          mountPath: /app
        - name: ca
          mountPath: /ca
      volumes:
      - name: src
        configMap:
          name: pricer-src
      - name: ca
        configMap:
          name: rates-ca
