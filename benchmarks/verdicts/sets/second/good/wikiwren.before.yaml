apiVersion: v1
kind: Service
metadata:
  name: wiki
spec:
  selector:
    app: wiki
  ports:
  - name: main
    port: 80
    targetPort: http
    protocol: TCP
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wiki-conf-80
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
  name: wiki-site-80
data:
  index.html: |
    <!doctype html>
    <h1>Team wiki</h1>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
spec:
  replicas: 2
  selector:
    matchLabels:
      app: wiki
  template:
    metadata:
      labels:
        app: wiki
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: nginx
        image: nginx:1.27
        ports:
        - containerPort: 80
          name: http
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
          name: wiki-conf-80
      - name: site
        configMap:
          name: wiki-site-80
