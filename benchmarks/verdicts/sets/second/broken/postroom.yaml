# broken: The producer pushes to mail.outbound and the worker reads mail:outbound, so nothing is ever sent and the backlog only grows.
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
  name: notifier-src
data:
  main.py: |
    import json, os, time, uuid, redis

    def log(level, msg, **kw):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kw}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    q = redis.Redis("redis")
    def enqueue():
        log("info", "queued", queue=os.environ["QUEUE"], depth=q.rpush(os.environ["QUEUE"], uuid.uuid4().hex))
    every(2, enqueue)
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sender-src
data:
  main.py: |
    import json, os, time, redis

    def log(level, msg, **kw):
        print(time.strftime("ts=%FT%TZ"), "level=" + level, "msg=" + json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    q = redis.Redis("redis")
    sent = 0
    def drain():
        global sent
        while q.lpop(os.environ["QUEUE"]):
            sent += 1
        log("info", "poll", queue=os.environ["QUEUE"], sent_total=sent)
    every(5, drain)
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
  name: notifier
spec:
  replicas: 1
  selector:
    matchLabels:
      app: notifier
  template:
    metadata:
      labels:
        app: notifier
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: notifier
        image: python:3.15-slim
        env:
        - name: QUEUE
          value: mail.outbound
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
          name: notifier-src
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sender
spec:
  replicas: 1
  selector:
    matchLabels:
      app: sender
  template:
    metadata:
      labels:
        app: sender
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: sender
        image: python:3.15-slim
        env:
        - name: QUEUE
          value: mail:outbound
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
          name: sender-src
