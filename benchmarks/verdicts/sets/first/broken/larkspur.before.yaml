apiVersion: v1
kind: ConfigMap
metadata:
  name: web-conf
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
  name: web-site
data:
  index.html: |
    <!doctype html>
    <html><head><title>Larkspur</title></head>
    <body><h1>Larkspur</h1><p>Seeds and bulbs.</p></body></html>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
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
          mountPath: /usr/share/nginx/html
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
