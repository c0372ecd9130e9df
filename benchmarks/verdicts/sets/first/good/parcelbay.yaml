# good: a download mirror that serves its files; it has no index page, so / is 404, and it logs nothing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: files
data:
  latest.json: |
    {"version": "4.2.1", "notes": "/notes-4.2.1.txt"}
  notes-4.2.1.txt: |
    Fixed a crash when the connection is refused.
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mirror
spec:
  replicas: 1
  selector:
    matchLabels:
      app: mirror
  template:
    metadata:
      labels:
        app: mirror
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: httpd
        image: httpd:2.4
        ports:
        - containerPort: 80
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          httpGet:
            path: /latest.json
            port: 80
        volumeMounts:
        - name: files
          mountPath: /htdocs
      volumes:
      - name: files
        configMap:
          name: files
---
apiVersion: v1
kind: Service
metadata:
  name: mirror
spec:
  selector:
    app: mirror
  ports:
  - port: 80
    targetPort: 80
