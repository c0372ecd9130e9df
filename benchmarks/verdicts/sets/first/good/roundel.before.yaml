apiVersion: v1
kind: ConfigMap
metadata:
  name: ring-src
data:
  main.py: |
    import json, os, socket, socketserver, sys, threading, time

    def log(level, msg, **kv):
        print(level[0].upper() + time.strftime("%m%d %T") + f".{int(time.time() % 1 * 1e6):06d}       1 main.go:{sys._getframe(1).f_lineno}]", json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), file=sys.stderr, flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    class Peer(socketserver.StreamRequestHandler):
        def handle(self):
            if self.rfile.readline().strip() == b"PING":
                self.wfile.write(b"PONG " + os.environ["VERSION"].encode() + b"\n")
    threading.Thread(target=socketserver.ThreadingTCPServer(("", 7946), Peer).serve_forever, daemon=True).start()
    def step():
        for peer in {"ring-0", "ring-1"} - {socket.gethostname()}:
            try:
                with socket.create_connection((peer + ".ring", 7946), 2) as s:
                    s.sendall(b"PING\n")
                    log("info", "Peer alive", peer=peer, reply=s.recv(64).decode().strip())
            except OSError as e:
                log("warn", "Peer unreachable", peer=peer, err=str(e))
    every(3, step)
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ring
spec:
  replicas: 2
  serviceName: ring
  selector:
    matchLabels:
      app: ring
  template:
    metadata:
      labels:
        app: ring
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: ring
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: VERSION
          value: 0.9.0
        ports:
        - containerPort: 7946
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 7946
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: ring-src
---
apiVersion: v1
kind: Service
metadata:
  name: ring
spec:
  selector:
    app: ring
  ports:
  - port: 7946
    targetPort: 7946
  clusterIP: None
  publishNotReadyAddresses: true
