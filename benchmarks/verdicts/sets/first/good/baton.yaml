# good: two schedulers share a lock and one does the work; the standby keeps logging that it failed to acquire the lease.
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
    import json, redis, socket, sys, time

    def log(level, msg, **kv):
        print(level[0].upper() + time.strftime("%m%d %T") + f".{int(time.time() % 1 * 1e6):06d}       1 main.go:{sys._getframe(1).f_lineno}]", json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), file=sys.stderr, flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    store, me = redis.Redis("redis"), socket.gethostname()
    def step():
        store.set("lease", me, nx=True, ex=15)
        holder = store.get("lease").decode()
        if holder != me:
            return log("info", "failed to acquire lease", holder=holder)
        store.expire("lease", 15)
        log("info", "Dispatched tick", n=store.incr("ticks"))
    every(4, step)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 2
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
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: scheduler-src
