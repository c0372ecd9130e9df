# broken: the Job runs a script from a ConfigMap mounted without the execute bit, so the container cannot start and the Job fails.
apiVersion: v1
kind: ConfigMap
metadata:
  name: scripts
data:
  rollup.sh: |
    #!/bin/sh
    awk -F, '{t[$1]+=$2} END {for (k in t) print k, t[k]}' /scripts/harvest.csv
  harvest.csv: |
    wheat,12
    rye,4
    wheat,9
---
apiVersion: batch/v1
kind: Job
metadata:
  name: rollup
spec:
  backoffLimit: 1
  template:
    metadata:
      labels:
        app: rollup
    spec:
      terminationGracePeriodSeconds: 1
      restartPolicy: Never
      containers:
      - name: rollup
        image: busybox:1.36
        command:
        - /scripts/rollup.sh
        volumeMounts:
        - name: scripts
          mountPath: /scripts
      volumes:
      - name: scripts
        configMap:
          name: scripts
