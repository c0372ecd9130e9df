# good: A one-off Job with a native sidecar completes; no pod is left running and the sidecar is killed at the end.
apiVersion: v1
kind: ConfigMap
metadata:
  name: report-src
data:
  main.py: |
    import json, time, redis

    def log(level, msg, **kw):
        print(json.dumps({"ts": round(time.time(), 3), "level": level, "msg": msg, **kw}, default=str), flush=True)

    store = redis.Redis()
    for day in range(1, 32):
        store.incrby("total", day * 100)
    log("info", "report finished", total=int(store.get("total")), errors=0, failed=0)
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
spec:
  template:
    metadata:
      labels:
        app: report
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: report
        image: python:3.15-slim
        volumeMounts:
        - name: src
          mountPath: /app
        command:
        - python
        - -u
        - /app/main.py
      initContainers:
      - name: scratch
        image: redis:7.4
        command:
        - redis-server
        - --save
        - ''
        restartPolicy: Always
        startupProbe:
          exec:
            command:
            - redis-cli
            - ping
          periodSeconds: 6
          timeoutSeconds: 10
          failureThreshold: 20
      volumes:
      - name: src
        configMap:
          name: report-src
      restartPolicy: Never
