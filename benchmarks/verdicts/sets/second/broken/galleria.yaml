# broken: The site is mounted at /srv/www but the nginx root is /srv/www/public, so every page is 404 while the health path passes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gallery-conf
data:
  default.conf: |
    server {
      listen 80;
      location = /healthz { access_log off; return 200 "ok"; }
      root /srv/www/public;
      index index.html;
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: gallery-site
data:
  index.html: |
    <!doctype html>
    <h1>Winter exhibition</h1>
---
apiVersion: v1
kind: Service
metadata:
  name: gallery
spec:
  selector:
    app: gallery
  ports:
  - name: main
    port: 80
    targetPort: 80
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gallery
spec:
  replicas: 1
  selector:
    matchLabels:
      app: gallery
  template:
    metadata:
      labels:
        app: gallery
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
          mountPath: /srv/www
      volumes:
      - name: conf
        configMap:
          name: gallery-conf
      - name: site
        configMap:
          name: gallery-site
