# good: a UDP metrics collector that receives what the agent sends; it has no probes and refuses TCP.
apiVersion: v1
kind: ConfigMap
metadata:
  name: statsd-src
data:
  main.py: |
    import json, socket, time

    def log(level, msg, **kv):
        print(time.strftime("time=%FT%TZ"), f"level={level} msg={json.dumps(msg)}", *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), flush=True)

    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sock.bind(("0.0.0.0", 8125))
    count = 0
    while True:
        sock.recv(1500)
        count += 1
        if count % 5 == 0:
            log("info", "flush", received=count, bad_lines=0, dropped=0)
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
        command:
        - python
        - -u
        - /app/main.py
        volumeMounts:
        - name: src
          mountPath: /app
        ports:
        - containerPort: 8125
          protocol: UDP
      volumes:
      - name: src
        configMap:
          name: statsd-src
---
apiVersion: v1
kind: Service
metadata:
  name: statsd
spec:
  selector:
    app: statsd
  ports:
  - port: 8125
    targetPort: 8125
    protocol: UDP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: agent-src
data:
  main.py: |
    import os, socket, time, traceback

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                traceback.print_exc()
            time.sleep(seconds)

    def step():
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as s:
            s.sendto(f"load:{os.getloadavg()[0]}|g".encode(), ("statsd", 8125))
    every(2, step)
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: agent
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: agent-src
