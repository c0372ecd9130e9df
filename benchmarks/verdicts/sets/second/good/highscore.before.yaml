apiVersion: v1
kind: Secret
metadata:
  name: auth-a
stringData:
  password: Hw20-nnE4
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
  name: scores-src
data:
  main.py: |
    import os, time, redis

    def log(level, msg, **kw):
        print(time.strftime("%F %T.000"), level.upper().rjust(5), "1 --- [main] c.n.core.Application :", msg, *(f"[{k}={v}]" for k, v in kw.items()), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    store = redis.Redis("redis", password=os.environ["PASSWORD"], socket_timeout=3)
    def tally():
        log("info", "Leaderboard updated", rounds=store.incr("rounds"), credential=os.environ["CREDENTIAL"])
    every(3, tally)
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
              name: auth-a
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
  name: scores
spec:
  replicas: 1
  selector:
    matchLabels:
      app: scores
  template:
    metadata:
      labels:
        app: scores
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: scores
        image: python:3.15-slim
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef:
              name: auth-a
              key: password
        - name: CREDENTIAL
          value: auth-a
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
          name: scores-src
