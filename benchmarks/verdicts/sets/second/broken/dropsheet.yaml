# broken: The start script is mounted from a ConfigMap with mode 0644, so the container cannot execute it and never starts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: scripts
data:
  start.sh: |
    #!/bin/sh
    mkdir -p /tmp/www
    echo "sku,qty" > /tmp/www/index.html
    exec httpd -f -p 8080 -h /tmp/www
---
apiVersion: v1
kind: Service
metadata:
  name: sheets
spec:
  selector:
    app: sheets
  ports:
  - name: main
    port: 80
    targetPort: 8080
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sheets
spec:
  replicas: 1
  selector:
    matchLabels:
      app: sheets
  template:
    metadata:
      labels:
        app: sheets
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: sheets
        image: busybox:1.37
        ports:
        - containerPort: 8080
        readinessProbe:
          httpGet:
            path: /
            port: 8080
          periodSeconds: 4
          timeoutSeconds: 5
        volumeMounts:
        - name: scripts
          mountPath: /scripts
        command:
        - /scripts/start.sh
      volumes:
      - name: scripts
        configMap:
          name: scripts
          defaultMode: 420
