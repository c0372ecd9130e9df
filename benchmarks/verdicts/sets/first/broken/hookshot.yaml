# broken: the sender's copy of the signing key ends in a newline, so the receiver rejects every webhook with 401.
apiVersion: v1
kind: Secret
metadata:
  name: receiver
data:
  key: d2hzZWNfNWQxZjA5YWI=
---
apiVersion: v1
kind: Secret
metadata:
  name: sender
data:
  key: d2hzZWNfNWQxZjA5YWIK
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: receiver-src
data:
  main.py: |
    import hmac, json, os, time
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    def log(level, msg, **kv):
        print(json.dumps({"level": {"debug": 20, "info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), "pid": os.getpid(), **kv, "msg": msg}, default=str), flush=True)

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

    def route(req):
        if req.path == "/hooks":
            want = hmac.new(os.environ["KEY"].encode(), req.body, "sha256").hexdigest()
            if not hmac.compare_digest(want, req.headers.get("X-Signature", "")):
                return 401, {"error": "unauthorized"}
            return 200, {"accepted": True}
    serve(route).serve_forever()
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: receiver
spec:
  replicas: 1
  selector:
    matchLabels:
      app: receiver
  template:
    metadata:
      labels:
        app: receiver
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: receiver
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: KEY
          valueFrom:
            secretKeyRef:
              name: receiver
              key: key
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
          name: receiver-src
---
apiVersion: v1
kind: Service
metadata:
  name: receiver
spec:
  selector:
    app: receiver
  ports:
  - port: 8080
    targetPort: 8080
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sender-src
data:
  main.py: |
    import hmac, json, os, time, urllib.request, uuid

    def log(level, msg, **kv):
        print(time.strftime("time=%FT%TZ"), f"level={level} msg={json.dumps(msg)}", *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), flush=True)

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

    def step():
        event = {"id": uuid.uuid4().hex[:8], "type": "order.paid"}
        sig = hmac.new(os.environ["KEY"].encode(), json.dumps(event).encode(), "sha256").hexdigest()
        try:
            call("http://receiver:8080/hooks", event, {"X-Signature": sig})
            status = 200
        except OSError as e:
            status = getattr(e, "code", 0)
        log("info", "delivery finished", event=event["id"], status=status)
    every(4, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sender
spec:
  replicas: 1
  selector:
    matchLabels:
      app: sender
  template:
    metadata:
      labels:
        app: sender
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: sender
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: KEY
          valueFrom:
            secretKeyRef:
              name: sender
              key: key
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: sender-src
