# broken: nginx redirects to /login every request without a session, including /login itself, so all visitors end in a redirect loop.
apiVersion: v1
kind: ConfigMap
metadata:
  name: portal-conf
data:
  default.conf: |
    server {
      listen 80;
      absolute_redirect off;
      root /usr/share/nginx/html;
      location = /healthz { access_log off; return 200 "ok"; }
      location / {
        if ($cookie_session = "") { return 302 /login; }
        try_files $uri $uri.html /index.html;
      }
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: portal-site
data:
  index.html: |
    <!doctype html>
    <html><head><title>Portico</title></head>
    <body><h1>Portico</h1><p>Your account.</p></body></html>
  login.html: |
    <!doctype html>
    <html><head><title>Sign in</title></head>
    <body><h1>Sign in</h1><p>Use your staff account.</p></body></html>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: portal
spec:
  replicas: 1
  selector:
    matchLabels:
      app: portal
  template:
    metadata:
      labels:
        app: portal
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
          name: portal-conf
      - name: site
        configMap:
          name: portal-site
---
apiVersion: v1
kind: Service
metadata:
  name: portal
spec:
  selector:
    app: portal
  ports:
  - port: 80
    targetPort: 80
