# good: The site serves; one CronJob is nightly and has not run yet and the on-demand one is suspended.
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-conf
data:
  default.conf: |
    server {
      listen 80;
      location = /healthz { access_log off; return 200 "ok"; }
      root /usr/share/nginx/html;
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-site
data:
  index.html: |
    <!doctype html>
    <h1>Almanack</h1>
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
  - name: main
    port: 80
    targetPort: 80
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: nginx
        image: nginx:1.27
        ports:
        - containerPort: 80
        readinessProbe:
          httpGet:
            path: /healthz
            port: 80
          periodSeconds: 4
          timeoutSeconds: 5
        volumeMounts:
        - name: conf
          mountPath: /etc/nginx/conf.d
        - name: site
          mountPath: /usr/share/nginx/html
      volumes:
      - name: conf
        configMap:
          name: web-conf
      - name: site
        configMap:
          name: web-site
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: linkcheck
spec:
  schedule: 17 3 * * *
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app: linkcheck
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: check
            image: curlimages/curl:8.11.0
            command:
            - sh
            - -c
            - curl -fsS http://web/
          restartPolicy: Never
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: warm-on-demand
spec:
  schedule: 0 0 1 1 *
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  suspend: true
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app: warm-on-demand
        spec:
          terminationGracePeriodSeconds: 1
          containers:
          - name: warm
            image: curlimages/curl:8.11.0
            command:
            - sh
            - -c
            - curl -fsS http://web/index.html
          restartPolicy: Never
