# A sidecar crashes twice, and its third run stays up.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: main
        image: busybox:1.36
        command: [sleep, "9999"]
      - name: sidecar
        image: busybox:1.36
        command:
        - sh
        - -c
        - 'echo run >> /scratch/runs; [ $(wc -l < /scratch/runs) -gt 2 ] || exit 1; sleep 9999'
        volumeMounts:
        - name: scratch
          mountPath: /scratch
      volumes:
      - name: scratch
        emptyDir: {}
