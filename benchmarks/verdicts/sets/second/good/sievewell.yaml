# good: The loader rejects about one malformed record in twenty into a dead-letter list and stores all the others.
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
  name: loader-src
data:
  main.py: |
    import time, redis

    def log(level, msg, **kw):
        print(time.strftime("%F %T.000"), level.upper().rjust(5), "1 --- [main] c.n.core.Application :", msg, *(f"[{k}={v}]" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    store = redis.Redis("redis")
    offset = 0
    def load():
        global offset
        store.ping()
        stored = 0
        for offset in range(offset + 1, offset + 11):
            raw = "n/a" if offset % 20 == 0 else str(offset * 1.5)
            try:
                store.set(f"reading:{offset}", float(raw), ex=600)
                stored += 1
            except ValueError as e:
                store.rpush("dead-letter", raw)
                log("error", "Record rejected", offset=offset, cause=e)
        log("info", "Batch committed", stored=stored)
    every(4, load)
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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: loader
spec:
  replicas: 1
  selector:
    matchLabels:
      app: loader
  template:
    metadata:
      labels:
        app: loader
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: loader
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
          name: loader-src
