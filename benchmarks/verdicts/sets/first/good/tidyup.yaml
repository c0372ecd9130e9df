# good: a CronJob trims a Redis list every minute and succeeds; between runs it has no running pod.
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
        image: redis:7.2
        command:
        - redis-server
        - --protected-mode
        - 'no'
        ports:
        - containerPort: 6379
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 6379
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector:
    app: redis
  ports:
  - port: 6379
    targetPort: 6379
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: trim
spec:
  schedule: '* * * * *'
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app: trim
        spec:
          terminationGracePeriodSeconds: 1
          restartPolicy: Never
          containers:
          - name: trim
            image: redis:7.2
            command:
            - sh
            - -c
            - |
              set -e
              until redis-cli -h redis ping; do sleep 2; done
              redis-cli -h redis ltrim audit -1000 -1
              echo "trim finished, errors=0"
