# broken: The statsd Service is declared TCP while the senders and the collector use UDP, so no datagram ever arrives.
apiVersion: v1
kind: Service
metadata:
  name: statsd
spec:
  selector:
    app: statsd
  ports:
  - name: main
    port: 8125
    targetPort: 8125
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: statsd-src
data:
  main.py: |
    import json, socket, threading, time

    def log(level, msg, **kw):
        print(time.strftime("ts=%FT%TZ"), "level=" + level, "msg=" + json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    sock = socket.socket(type=socket.SOCK_DGRAM)
    sock.bind(("", 8125))
    log("info", "listening", addr="udp://:8125")
    seen = []
    def flush():
        log("info", "flush", packets=len(seen))
        seen.clear()
    threading.Thread(target=every, args=(5, flush), daemon=True).start()
    while True:
        seen.append(sock.recv(1500))
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: meter-src
data:
  main.py: |
    import random, socket, time

    def log(level, msg, **kw):
        print(time.strftime("[%d/%b/%Y %T]"), msg, *(f"{k}: {v}" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    def report():
        with socket.socket(type=socket.SOCK_DGRAM) as s:
            s.sendto(b"meter.reading:%d|g" % random.randint(200, 240), ("statsd", 8125))
    log("info", "reporting to statsd:8125 each second")
    every(1, report)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: statsd
spec:
  replicas: 1
  selector:
    matchLabels:
      app: statsd
  template:
    metadata:
      labels:
        app: statsd
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: statsd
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
          name: statsd-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: meter
spec:
  replicas: 1
  selector:
    matchLabels:
      app: meter
  template:
    metadata:
      labels:
        app: meter
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: meter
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
          name: meter-src
