# broken: the site is mounted at /var/www/html while nginx serves /usr/share/nginx/html/public, so every page is 404 while the health check passes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-conf
data:
  default.conf: |
    server {
      listen 80;
      root /usr/share/nginx/html/public;
      location = /healthz { access_log off; return 200 "ok"; }
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-site
data:
  index.html: |
    <!doctype html>
    <html><head><title>Gazette</title></head>
    <body><h1>Gazette</h1><p>Local news.</p></body></html>
  about.html: |
    <!doctype html>
    <html><head><title>About</title></head>
    <body><h1>About</h1><p>Since 1904.</p></body></html>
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
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /healthz
            port: 80
        volumeMounts:
        - name: conf
          mountPath: /etc/nginx/conf.d
        - name: site
          mountPath: /var/www/html
      volumes:
      - name: conf
        configMap:
          name: web-conf
      - name: site
        configMap:
          name: web-site
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
  - port: 80
    targetPort: 80
