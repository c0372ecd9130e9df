# broken: Redis has maxmemory 64kb with noeviction, below its own baseline use, so every write is refused and no click is stored.
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector:
    app: redis
  ports:
  - name: main
    port: 6379
    targetPort: 6379
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: collector-src
data:
  main.py: |
    import json, random, time, traceback, redis

    def log(level, msg, **kw):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kw}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                traceback.print_exc()
            time.sleep(seconds)

    store = redis.Redis("redis")
    def flush():
        store.set("clicks:%d" % time.time(), random.randint(1, 90), ex=600)
        log("info", "flushed")
    every(4, flush)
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
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.4
        ports:
        - containerPort: 6379
        readinessProbe:
          tcpSocket:
            port: 6379
          periodSeconds: 4
          timeoutSeconds: 5
        command:
        - redis-server
        args:
        - --protected-mode
        - 'no'
        - --maxmemory
        - 64kb
        - --maxmemory-policy
        - noeviction
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: collector
spec:
  replicas: 1
  selector:
    matchLabels:
      app: collector
  template:
    metadata:
      labels:
        app: collector
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: collector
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
          name: collector-src
