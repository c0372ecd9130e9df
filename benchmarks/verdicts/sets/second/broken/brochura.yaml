# broken: The root filesystem is read-only with no writable scratch volume, so nginx cannot create its runtime files and crash-loops.
apiVersion: v1
kind: ConfigMap
metadata:
  name: site-conf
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
  name: site-site
data:
  index.html: |
    <!doctype html>
    <h1>Spring catalogue</h1>
---
apiVersion: v1
kind: Service
metadata:
  name: site
spec:
  selector:
    app: site
  ports:
  - name: main
    port: 80
    targetPort: 80
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: site
spec:
  replicas: 1
  selector:
    matchLabels:
      app: site
  template:
    metadata:
      labels:
        app: site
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
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
      volumes:
      - name: conf
        configMap:
          name: site-conf
      - name: site
        configMap:
          name: site-site
