# broken: the scorer is pointed at the Redis replica, so every write is rejected as read-only and no score is stored.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis-0
spec:
  replicas: 1
  selector:
    matchLabels:
      app: redis-0
  template:
    metadata:
      labels:
        app: redis-0
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.2
        command:
        - redis-server
        - --protected-mode
        - 'no'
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
  name: redis-0
spec:
  selector:
    app: redis-0
  ports:
  - port: 6379
    targetPort: 6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis-1
spec:
  replicas: 1
  selector:
    matchLabels:
      app: redis-1
  template:
    metadata:
      labels:
        app: redis-1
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
        - redis-0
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
  name: redis-1
spec:
  selector:
    app: redis-1
  ports:
  - port: 6379
    targetPort: 6379
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scorer-src
data:
  main.py: |
    import json, os, random, redis, time

    def log(level, msg, **kv):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kv}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    store = redis.from_url(os.environ["STORE_URL"])
    def step():
        try:
            store.zincrby("scores", random.randint(1, 9), random.choice(["red", "blue"]))
            log("info", "round recorded")
        except redis.RedisError as e:
            log("warn", "round skipped", reason=str(e))
    every(4, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: scorer
  template:
    metadata:
      labels:
        app: scorer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: scorer
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: STORE_URL
          value: redis://redis-1:6379/0
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: scorer-src
