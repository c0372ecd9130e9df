apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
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
  name: odometer-src
data:
  main.py: |
    import json, time, traceback, redis

    def log(level, msg, **kw):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kw}, default=str), flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                traceback.print_exc()
            time.sleep(seconds)

    store = redis.Redis("redis", socket_timeout=3)
    def record():
        log("info", "recorded", km=store.incr("km"))
    every(2, record)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
spec:
  replicas: 1
  strategy:
    type: Recreate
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
        volumeMounts:
        - name: data
          mountPath: /data
        command:
        - redis-server
        args:
        - --protected-mode
        - 'no'
        - --dir
        - /data
        - --appendonly
        - 'yes'
        - --maxmemory
        - 64mb
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: data
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: odometer
spec:
  replicas: 1
  selector:
    matchLabels:
      app: odometer
  template:
    metadata:
      labels:
        app: odometer
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: odometer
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
          name: odometer-src
