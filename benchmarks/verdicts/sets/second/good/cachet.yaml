# good: The upgrade adds a redis_exporter sidecar and its Service; both containers work.
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector:
    app: redis
  ports:
  - name: main
    port: 6379
    targetPort: 6379
    protocol: TCP
---
apiVersion: v1
kind: Service
metadata:
  name: redis-metrics
spec:
  selector:
    app: redis
  ports:
  - name: main
    port: 9121
    targetPort: 9121
    protocol: TCP
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis
spec:
  replicas: 1
  selector:
    matchLabels:
      app: redis
  template:
    metadata:
      labels:
        app: redis
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.4
        ports:
        - containerPort: 6379
        readinessProbe:
          tcpSocket:
            port: 6379
          periodSeconds: 4
          timeoutSeconds: 5
        command:
        - redis-server
        args:
        - --protected-mode
        - 'no'
      - name: exporter
        image: oliver006/redis_exporter:v1.66.0
        env:
        - name: REDIS_ADDR
          value: redis://localhost:6379
        ports:
        - containerPort: 9121
        readinessProbe:
          tcpSocket:
            port: 9121
          periodSeconds: 4
          timeoutSeconds: 5
