# broken: The worker keeps every file it opens and hits its descriptor limit after about 20 s, so it crashes again and again.
apiVersion: v1
kind: ConfigMap
metadata:
  name: spooler-src
data:
  main.py: |
    import json, time

    def log(level, msg, **kw):
        print(json.dumps({"level": {"info": 30, "warn": 40, "error": 50}[level], "time": int(time.time() * 1000), **kw, "msg": msg}, default=str), flush=True)

    import resource
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
    segments = []
    while True:
        for _ in range(12):
            f = open(f"/spool/{len(segments) % 50}.seg", "w")
            f.write(time.ctime())
            segments.append(f)
        log("info", "batch spooled", total=len(segments))
        time.sleep(2)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spooler
spec:
  replicas: 1
  selector:
    matchLabels:
      app: spooler
  template:
    metadata:
      labels:
        app: spooler
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: spooler
        image: python:3.15-slim
        volumeMounts:
        - name: src
          mountPath: /app
        - name: spool
          mountPath: /spool
        command:
        - python
        - -u
        - /app/main.py
      volumes:
      - name: src
        configMap:
          name: spooler-src
      - name: spool
        emptyDir: {}
