# good: a one-off Job that completes; its helper sidecar is killed with a non-zero code when the work ends, and nothing stays running.
apiVersion: v1
kind: ConfigMap
metadata:
  name: input
data:
  sales.csv: |
    north,12
    south,30
    north,5
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: report-src
data:
  main.py: |
    import csv, json, threading, time, urllib.request

    def log(level, msg, **kv):
        print(time.strftime("%F %T"), f"{level.upper():>5} 1 --- [{threading.current_thread().name[:10]:>10}] c.n.platform.Application : {msg}", *(f"{k}={v}" for k, v in kv.items()), flush=True)

    def call(url, data=None, headers={}, method=None, context=None):
        req = urllib.request.Request(url, None if data is None else json.dumps(data).encode(), headers, method=method)
        with urllib.request.urlopen(req, timeout=5, context=context) as r:
            return r.read().decode()

    totals = {}
    for region, amount in csv.reader(call("http://127.0.0.1:9000/sales.csv").splitlines()):
        totals[region] = totals.get(region, 0) + int(amount)
    log("info", "Job finished", totals=totals, failed=0, skipped=0)
---
apiVersion: batch/v1
kind: Job
metadata:
  name: report
spec:
  backoffLimit: 1
  template:
    metadata:
      labels:
        app: report
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      initContainers:
      - name: files
        image: busybox:1.36
        command:
        - httpd
        - -f
        - -p
        - '9000'
        - -h
        - /input
        volumeMounts:
        - name: input
          mountPath: /input
        restartPolicy: Always
        startupProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 9000
      containers:
      - name: report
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
          name: report-src
      - name: input
        configMap:
          name: input
