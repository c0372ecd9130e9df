# broken: redis.conf says daemonize yes, so the container's main process exits 0 at once and the pod restarts forever without serving.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sessions
data:
  redis.conf: |
    port 6379
    protected-mode no
    daemonize yes
    maxmemory 64mb
    maxmemory-policy volatile-lru
    dir /tmp
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sessions
spec:
  replicas: 1
  serviceName: sessions
  selector:
    matchLabels:
      app: sessions
  template:
    metadata:
      labels:
        app: sessions
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.2
        command:
        - redis-server
        - /conf/redis.conf
        ports:
        - containerPort: 6379
        volumeMounts:
        - name: conf
          mountPath: /conf
      volumes:
      - name: conf
        configMap:
          name: sessions
---
apiVersion: v1
kind: Service
metadata:
  name: sessions
spec:
  selector:
    app: sessions
  ports:
  - port: 6379
    targetPort: 6379
