# broken: The upgrade changes the token audience that billing expects while checkout still sends the old one, so every invoice call gets 401.
apiVersion: v1
kind: Secret
metadata:
  name: tokens
stringData:
  key: 7be1d09c44f2
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: billing-src
data:
  main.py: |
    import base64, hmac, http.server, json, os, time, traceback, uuid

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
        claims, _, sig = r.headers.get("Authorization", "").removeprefix("Bearer ").partition(".")
        if sig != hmac.new(os.environ["KEY"].encode(), claims.encode(), "sha256").hexdigest():
            return 401, {"error": "invalid_token"}
        aud = json.loads(base64.b64decode(claims))["aud"]
        if aud != os.environ["AUDIENCE"]:
            log("info", "token rejected", aud=aud, status=401)
            return 401, {"error": "invalid_token"}
        return 200, {"invoice": uuid.uuid4().hex[:8]}
    serve(route)
---
apiVersion: v1
kind: Service
metadata:
  name: billing
spec:
  selector:
    app: billing
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: checkout-src
data:
  main.py: |
    import base64, hmac, json, os, time, urllib.request

    def log(level, msg, **kw):
        print(json.dumps({"level": {"info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), **kw, "msg": msg}, default=str), flush=True)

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

    def invoice():
        claims = base64.b64encode(json.dumps({"sub": "checkout", "aud": "billing"}).encode())
        token = claims.decode() + "." + hmac.new(os.environ["KEY"].encode(), claims, "sha256").hexdigest()
        log("info", "invoiced", reply=call("http://billing/invoices", b"{}", {"Authorization": "Bearer " + token}))
    every(3, invoice)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  replicas: 1
  selector:
    matchLabels:
      app: billing
  template:
    metadata:
      labels:
        app: billing
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: billing
        image: python:3.15-slim
        env:
        - name: KEY
          valueFrom:
            secretKeyRef:
              name: tokens
              key: key
        - name: AUDIENCE
          value: billing-api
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
          name: billing-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
spec:
  replicas: 1
  selector:
    matchLabels:
      app: checkout
  template:
    metadata:
      labels:
        app: checkout
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: checkout
        image: python:3.15-slim
        env:
        - name: KEY
          valueFrom:
            secretKeyRef:
              name: tokens
              key: key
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
          name: checkout-src
