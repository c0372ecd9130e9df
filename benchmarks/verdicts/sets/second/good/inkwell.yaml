# good: The blog serves its page; nginx logs error lines for a favicon and robots.txt that do not exist.
apiVersion: v1
kind: ConfigMap
metadata:
  name: blog-conf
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
  name: blog-site
data:
  index.html: |
    <!doctype html>
    <h1>Inkwell</h1>
---
apiVersion: v1
kind: Service
metadata:
  name: blog
spec:
  selector:
    app: blog
  ports:
  - name: main
    port: 80
    targetPort: 80
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: blog
spec:
  replicas: 1
  selector:
    matchLabels:
      app: blog
  template:
    metadata:
      labels:
        app: blog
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
          name: blog-conf
      - name: site
        configMap:
          name: blog-site
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: preview
spec:
  replicas: 1
  selector:
    matchLabels:
      app: preview
  template:
    metadata:
      labels:
        app: preview
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: preview
        image: curlimages/curl:8.11.0
        command:
        - sh
        - -c
        - while true; do for p in "" favicon.ico index.html robots.txt; do curl -s -m 5 -o /dev/null -w "/$p %{http_code}\n" http://blog/$p; done; sleep 10; done
