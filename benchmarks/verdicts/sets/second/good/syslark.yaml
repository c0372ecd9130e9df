# good: A UDP syslog sink with no probes and no TCP port; it prints the device messages that it receives, some of them warnings.
apiVersion: v1
kind: Service
metadata:
  name: syslog
spec:
  selector:
    app: syslog
  ports:
  - name: main
    port: 514
    targetPort: 5514
    protocol: UDP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: syslog-src
data:
  main.py: |
    import socket

    sock = socket.socket(type=socket.SOCK_DGRAM)
    sock.bind(("", 5514))
    while True:
        print(sock.recv(2048).decode())
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: forwarder-src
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

    LINES = ["<30>ap-2 hostapd: station associated", "<28>fw-1 kernel: DROP IN=eth0 PROTO=TCP DPT=23", "<30>sw-3 port 7 link down", "<30>sw-3 port 7 link up"]
    def forward():
        with socket.socket(type=socket.SOCK_DGRAM) as s:
            s.sendto(random.choice(LINES).encode(), ("syslog", 514))
    every(2, forward)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: syslog
spec:
  replicas: 1
  selector:
    matchLabels:
      app: syslog
  template:
    metadata:
      labels:
        app: syslog
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: syslog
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
          name: syslog-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forwarder
spec:
  replicas: 1
  selector:
    matchLabels:
      app: forwarder
  template:
    metadata:
      labels:
        app: forwarder
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: forwarder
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
          name: forwarder-src
