# broken: the upgrade requests 256Gi of memory instead of 256Mi, so after Recreate removed the old pod the new one cannot be scheduled.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: cache
  template:
    metadata:
      labels:
        app: cache
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: memcached
        image: memcached:1.6
        command:
        - memcached
        - -u
        - nobody
        - -m
        - '192'
        ports:
        - containerPort: 11211
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 11211
        resources:
          requests:
            memory: 256Gi
---
apiVersion: v1
kind: Service
metadata:
  name: cache
spec:
  selector:
    app: cache
  ports:
  - port: 11211
    targetPort: 11211
