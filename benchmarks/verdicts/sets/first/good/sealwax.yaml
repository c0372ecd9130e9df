# good: the TLS service and its client work; the handshake errors in the log come from the TCP readiness probe.
apiVersion: v1
kind: Secret
metadata:
  name: stamps-tls
data:
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJpekNDQVRDZ0F3SUJBZ0lVTnN3UzhOa1FSd1BjYTZNRklaWUs5ekU0a3Jzd0NnWUlLb1pJemowRUF3SXcKRVRFUE1BMEdBMVVFQXd3R2MzUmhiWEJ6TUI0WERUSTNNREV3T1RFek5UWXlNbG9YRFRNM01ERXdOakV6TlRZeQpNbG93RVRFUE1BMEdBMVVFQXd3R2MzUmhiWEJ6TUZrd0V3WUhLb1pJemowQ0FRWUlLb1pJemowREFRY0RRZ0FFCnZONE5CZXF2OHR5eHNyTG9XOFdnaG4yRGVZdDNoSW04TjA3MTJ0SkVBcDFOS1JZMHFvK3JhdWZTTG5vZ0c1cWIKTG5FTkZMdWVTbXJ3WkRWNmRjZ0ZqcU5tTUdRd0hRWURWUjBPQkJZRUZQMUt5N25zQ00yUk5RUk1hZmVqWXNKcApPeVN6TUI4R0ExVWRJd1FZTUJhQUZQMUt5N25zQ00yUk5RUk1hZmVqWXNKcE95U3pNQThHQTFVZEV3RUIvd1FGCk1BTUJBZjh3RVFZRFZSMFJCQW93Q0lJR2MzUmhiWEJ6TUFvR0NDcUdTTTQ5QkFNQ0Ewa0FNRVlDSVFEclduZVkKbG9ORGcwdDVNUFM5YkhzS1J3RklRN0ttSDVOYXloMjdFNjdoUFFJaEFLV2doc0tvNnBNVlhtNnJreml0Zm9kRQo4L2RJYTFva0h5YlEyZzB3RTg2TgotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZzl5cXJpMmtPWmdPZUNsMzAKMTVoVHFpTHVKQUxuNFVVZld6cTFnRmNJQ2p5aFJBTkNBQVM4M2cwRjZxL3kzTEd5c3VoYnhhQ0dmWU41aTNlRQppYnczVHZYYTBrUUNuVTBwRmpTcWo2dHE1OUl1ZWlBYm1wc3VjUTBVdTU1S2F2QmtOWHAxeUFXTwotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stamps-ca
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBizCCATCgAwIBAgIUNswS8NkQRwPca6MFIZYK9zE4krswCgYIKoZIzj0EAwIw
    ETEPMA0GA1UEAwwGc3RhbXBzMB4XDTI3MDEwOTEzNTYyMloXDTM3MDEwNjEzNTYy
    MlowETEPMA0GA1UEAwwGc3RhbXBzMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE
    vN4NBeqv8tyxsrLoW8Wghn2DeYt3hIm8N0712tJEAp1NKRY0qo+raufSLnogG5qb
    LnENFLueSmrwZDV6dcgFjqNmMGQwHQYDVR0OBBYEFP1Ky7nsCM2RNQRMafejYsJp
    OySzMB8GA1UdIwQYMBaAFP1Ky7nsCM2RNQRMafejYsJpOySzMA8GA1UdEwEB/wQF
    MAMBAf8wEQYDVR0RBAowCIIGc3RhbXBzMAoGCCqGSM49BAMCA0kAMEYCIQDrWneY
    loNDg0t5MPS9bHsKRwFIQ7KmH5Nayh27E67hPQIhAKWghsKo6pMVXm6rkzitfodE
    8/dIa1okHybQ2g0wE86N
    -----END CERTIFICATE-----
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: stamps-src
data:
  main.py: |
    import json, ssl, time, traceback
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(time.strftime("[%F %T]"), msg, *(f"{k}={v}" for k, v in kv.items()), flush=True)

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
                if getattr(self, "path", "/healthz") != "/healthz":
                    super().log_request(code, size)
        return ThreadingHTTPServer((host, port), Handler)

    ctx = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ctx.load_cert_chain("/tls/tls.crt", "/tls/tls.key")
    server = serve(lambda req: (200, {"stamp": int(time.time())}), 8443)
    def accept():
        conn, addr = server.socket.accept()
        conn.settimeout(5)
        try:
            return ctx.wrap_socket(conn, server_side=True), addr
        except OSError as e:
            log("error", f"http: TLS handshake error from {addr[0]}:{addr[1]}: {e}")
            raise
    server.get_request = accept
    server.serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stamps
spec:
  replicas: 1
  selector:
    matchLabels:
      app: stamps
  template:
    metadata:
      labels:
        app: stamps
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: stamps
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        ports:
        - containerPort: 8443
        readinessProbe:
          periodSeconds: 8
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
          name: stamps-src
      - name: tls
        secret:
          secretName: stamps-tls
---
apiVersion: v1
kind: Service
metadata:
  name: stamps
spec:
  selector:
    app: stamps
  ports:
  - port: 8443
    targetPort: 8443
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: archiver-src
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
    every(6, lambda: log("info", "document stamped", **json.loads(call("https://stamps:8443/stamp", context=ctx))))
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: archiver
spec:
  replicas: 1
  selector:
    matchLabels:
      app: archiver
  template:
    metadata:
      labels:
        app: archiver
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: archiver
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
          name: archiver-src
      - name: ca
        configMap:
          name: stamps-ca
