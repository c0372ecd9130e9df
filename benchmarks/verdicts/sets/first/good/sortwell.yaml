# good: the importer stores valid rows and dead-letters the occasional invalid one, logging an error for each, as designed.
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
  name: feed-src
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

    queue = redis.Redis("redis")
    def step():
        n = queue.incr("seq")
        queue.rpush("rows", json.dumps({"id": n, "email": f"user{n}@example.com" if n % 15 else "n/a"}))
    every(1, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: feed
spec:
  replicas: 1
  selector:
    matchLabels:
      app: feed
  template:
    metadata:
      labels:
        app: feed
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: feed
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
          name: feed-src
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: importer-src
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

    queue = redis.Redis("redis")
    def step():
        item = queue.blpop("rows", 3)
        if not item:
            return
        row = json.loads(item[1])
        if "@" not in row["email"]:
            queue.rpush("rows.rejected", item[1])
            return log("error", "ValidationError: invalid email, moved to rows.rejected", id=row["id"])
        queue.sadd("contacts", row["email"])
        log("info", "imported", id=row["id"])
    every(0.5, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: importer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: importer
  template:
    metadata:
      labels:
        app: importer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: importer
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
          name: importer-src
