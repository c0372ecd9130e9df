# good: A Redis primary and replica in a StatefulSet; the replica may log sync errors at first and is then in sync.
apiVersion: v1
kind: Service
metadata:
  name: kv
spec:
  selector:
    app: kv
  ports:
  - name: main
    port: 6379
    targetPort: 6379
    protocol: TCP
  clusterIP: None
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kv
spec:
  replicas: 2
  serviceName: kv
  selector:
    matchLabels:
      app: kv
  template:
    metadata:
      labels:
        app: kv
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: redis
        image: redis:7.4
        ports:
        - containerPort: 6379
        readinessProbe:
          exec:
            command:
            - redis-cli
            - ping
          periodSeconds: 6
          timeoutSeconds: 10
        volumeMounts:
        - name: data
          mountPath: /data
        command:
        - sh
        - -c
        - |-
          case $(hostname) in *-0) ;; *) set -- --replicaof kv-0.kv 6379;; esac
          exec redis-server --protected-mode no --dir /data "$@"
      volumes:
      - name: data
        emptyDir: {}
