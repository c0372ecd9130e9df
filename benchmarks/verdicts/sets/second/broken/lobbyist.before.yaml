apiVersion: v1
kind: Secret
metadata:
  name: cache-2026
stringData:
  password: m2Lq8xTz
---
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
  name: presence-src
data:
  main.py: |
    import json, os, random, time, redis

    def log(level, msg, **kw):
        print(time.strftime("ts=%FT%TZ"), "level=" + level, "msg=" + json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    store = redis.Redis("redis", password=os.environ["CACHE_PASSWORD"], socket_timeout=3)
    def publish():
        store.setex("presence:lobby", 30, random.randint(5, 50))
        log("info", "presence published")
    every(3, publish)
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
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              name: cache-2026
              key: password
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
        - --requirepass
        - $(PASSWORD)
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
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: presence
        image: python:3.15-slim
        env:
        - name: CACHE_PASSWORD
          valueFrom:
            secretKeyRef:
              name: cache-2026
              key: password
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
          name: presence-src
