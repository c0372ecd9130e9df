# broken: the producer pushes to queue mail.outbound while the worker reads mail-outbound, so the backlog only grows and no mail is ever delivered.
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
  name: scheduler-src
data:
  main.py: |
    import json, os, redis, time, uuid

    def log(level, msg, **kv):
        print(time.strftime("time=%FT%TZ"), f"level={level} msg={json.dumps(msg)}", *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    queue = redis.Redis("redis")
    def step():
        depth = queue.rpush(os.environ["QUEUE"], json.dumps({"id": uuid.uuid4().hex[:8], "template": "reminder"}))
        log("info", "enqueued", depth=depth)
    every(2, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 1
  selector:
    matchLabels:
      app: scheduler
  template:
    metadata:
      labels:
        app: scheduler
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: scheduler
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: QUEUE
          value: mail.outbound
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: scheduler-src
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sender-src
data:
  main.py: |
    import json, os, redis, time

    def log(level, msg, **kv):
        print(time.strftime("time=%FT%TZ"), f"level={level} msg={json.dumps(msg)}", *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    queue = redis.Redis("redis")
    def step():
        item = queue.blpop(os.environ["QUEUE"], 15)
        if item:
            log("info", "delivered", id=json.loads(item[1])["id"])
        else:
            log("info", "idle")
    every(0.5, step)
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
        command:
        - python
        - -u
        - /app/main.py
        env:
        - name: QUEUE
          value: mail-outbound
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: sender-src
