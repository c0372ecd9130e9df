# good: the password is rotated in both Redis and its client; authentication errors appear only for the seconds in which they roll.
apiVersion: v1
kind: Secret
metadata:
  name: redis
data:
  password: SG4yMHNzSzE=
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
spec:
  replicas: 1
  selector:
    matchLabels:
      app: redis
  template:
    metadata:
      labels:
        app: redis
      annotations:
        checksum/secret: c41d
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.2
        command:
        - redis-server
        - --protected-mode
        - 'no'
        - --requirepass
        - $(PASSWORD)
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              name: redis
              key: password
        ports:
        - containerPort: 6379
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 6379
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector:
    app: redis
  ports:
  - port: 6379
    targetPort: 6379
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: presence-src
data:
  main.py: |
    import json, os, redis, socket, time

    def log(level, msg, **kv):
        print(json.dumps({"level": {"debug": 20, "info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), "pid": os.getpid(), **kv, "msg": msg}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    store = redis.Redis("redis", password=os.environ["PASSWORD"], socket_timeout=3)
    def step():
        store.setex("online:" + socket.gethostname(), 30, 1)
        log("info", "presence published")
    every(2, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: presence
spec:
  replicas: 1
  selector:
    matchLabels:
      app: presence
  template:
    metadata:
      labels:
        app: presence
      annotations:
        checksum/secret: c41d
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: presence
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              name: redis
              key: password
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: presence-src
