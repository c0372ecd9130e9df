apiVersion: v1
kind: ConfigMap
metadata:
  name: docs-conf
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
  name: docs-site
data:
  index.html: |
    <!doctype html>
    <html><head><title>Docs</title></head>
    <body><h1>Docs</h1><p>Version 1.</p></body></html>
  v1.html: |
    <!doctype html>
    <html><head><title>Docs</title></head>
    <body><h1>Docs</h1><p>Version 1.</p></body></html>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: docs
spec:
  replicas: 1
  selector:
    matchLabels:
      app: docs
  template:
    metadata:
      labels:
        app: docs
      annotations:
        checksum/config: 5a90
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
            path: /healthz
            port: 80
        volumeMounts:
        - name: conf
          mountPath: /etc/nginx/conf.d
        - name: site
          mountPath: /usr/share/nginx/html
      volumes:
      - name: conf
        configMap:
          name: docs-conf
      - name: site
        configMap:
          name: docs-site
---
apiVersion: v1
kind: Service
metadata:
  name: docs
spec:
  selector:
    app: docs
  ports:
  - port: 80
    targetPort: 80
