# good: the report site works; one CronJob is suspended and the other runs only monthly, so neither has run.
apiVersion: v1
kind: ConfigMap
metadata:
  name: reports-conf
data:
  default.conf: |
    server {
      listen 80;
      root /usr/share/nginx/html;
      location = /healthz { access_log off; return 200 "ok"; }
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: reports-site
data:
  index.html: |
    <!doctype html>
    <html><head><title>Reports</title></head>
    <body><h1>Reports</h1><p>Revenue by quarter.</p></body></html>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
spec:
  replicas: 1
  selector:
    matchLabels:
      app: reports
  template:
    metadata:
      labels:
        app: reports
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: nginx
        image: nginx:1.27
        ports:
        - containerPort: 80
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /
            port: 80
        volumeMounts:
        - name: conf
          mountPath: /etc/nginx/conf.d
        - name: site
          mountPath: /usr/share/nginx/html
      volumes:
      - name: conf
        configMap:
          name: reports-conf
      - name: site
        configMap:
          name: reports-site
---
apiVersion: v1
kind: Service
metadata:
  name: reports
spec:
  selector:
    app: reports
  ports:
  - port: 80
    targetPort: 80
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: archive
spec:
  schedule: 0 3 1 * *
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app: archive
        spec:
          terminationGracePeriodSeconds: 1
          restartPolicy: Never
          containers:
          - name: archive
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              wget -q -O - http://reports/ | gzip | wc -c
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: link-check
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  suspend: true
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app: link-check
        spec:
          terminationGracePeriodSeconds: 1
          restartPolicy: Never
          containers:
          - name: check
            image: busybox:1.36
            command:
            - sh
            - -c
            - |
              wget -q -O /dev/null http://reports/
