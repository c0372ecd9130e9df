# good: An SMTP sink that accepts every message; TCP probes cause a steady stream of lost-connection warnings.
apiVersion: v1
kind: ConfigMap
metadata:
  name: smtp-src
data:
  main.py: |
    import contextlib, socketserver, time

    def log(level, msg, **kw):
        print(time.strftime("[%d/%b/%Y %T]"), msg, *(f"{k}: {v}" for k, v in kw.items()), flush=True)

    class Session(socketserver.StreamRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                self.wfile.write(b"220 mailhatch ESMTP\r\n")
                for line in self.rfile:
                    verb = line[:4].upper()
                    if verb == b"QUIT":
                        return self.wfile.write(b"221 Bye\r\n")
                    if verb == b"DATA":
                        self.wfile.write(b"354 Go ahead\r\n")
                        while self.rfile.readline() not in (b".\r\n", b""):
                            pass
                        log("info", "smtpd: status=sent (delivered to mailbox)")
                    self.wfile.write(b"250 Ok\r\n")
            log("warn", f"smtpd: warning: lost connection after CONNECT from unknown[{self.client_address[0]}]")
    socketserver.ThreadingTCPServer(("", 2525), Session).serve_forever()
---
apiVersion: v1
kind: Service
metadata:
  name: smtp
spec:
  selector:
    app: smtp
  ports:
  - name: main
    port: 2525
    targetPort: 2525
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: digest-src
data:
  main.py: |
    import json, smtplib, time

    def log(level, msg, **kw):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kw}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    def send():
        with smtplib.SMTP("smtp", 2525, "digest", timeout=8) as s:
            s.sendmail("digest@corp.test", "team@corp.test", "Subject: Digest\n\nHello")
        log("info", "digest sent")
    every(8, send)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: smtp
spec:
  replicas: 1
  selector:
    matchLabels:
      app: smtp
  template:
    metadata:
      labels:
        app: smtp
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: smtp
        image: python:3.15-slim
        ports:
        - containerPort: 2525
        readinessProbe:
          tcpSocket:
            port: 2525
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
          name: smtp-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: digest
spec:
  replicas: 1
  selector:
    matchLabels:
      app: digest
  template:
    metadata:
      labels:
        app: digest
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: digest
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
          name: digest-src
