# good: writes go to the primary and reads to the replica; the replica may log connection errors and a failed partial resync at start.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: primary
spec:
  replicas: 1
  selector:
    matchLabels:
      app: primary
  template:
    metadata:
      labels:
        app: primary
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.2
        command:
        - redis-server
        - --protected-mode
        - 'no'
        - --repl-diskless-sync-delay
        - '0'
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
  name: primary
spec:
  selector:
    app: primary
  ports:
  - port: 6379
    targetPort: 6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: replica
spec:
  replicas: 1
  selector:
    matchLabels:
      app: replica
  template:
    metadata:
      labels:
        app: replica
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.2
        command:
        - redis-server
        - --protected-mode
        - 'no'
        - --replicaof
        - primary
        - '6379'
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
  name: replica
spec:
  selector:
    app: replica
  ports:
  - port: 6379
    targetPort: 6379
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags-src
data:
  main.py: |
    import json, redis, time

    def log(level, msg, **kv):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kv}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    writer, reader = redis.Redis("primary"), redis.Redis("replica")
    def step():
        log("info", "flags refreshed", written=writer.incr("revision"), visible=int(reader.get("revision") or 0))
    every(4, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flags
spec:
  replicas: 1
  selector:
    matchLabels:
      app: flags
  template:
    metadata:
      labels:
        app: flags
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: flags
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
          name: flags-src
