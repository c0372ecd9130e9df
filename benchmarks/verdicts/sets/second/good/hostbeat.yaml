# good: A DaemonSet that silently refreshes a metrics file served by a sidecar; it has no logs at all.
apiVersion: v1
kind: Service
metadata:
  name: beat
spec:
  selector:
    app: beat
  ports:
  - name: main
    port: 9100
    targetPort: 9100
    protocol: TCP
  clusterIP: None
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: beat
spec:
  selector:
    matchLabels:
      app: beat
  template:
    metadata:
      labels:
        app: beat
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: collect
        image: busybox:1.37
        volumeMounts:
        - name: out
          mountPath: /out
        command:
        - sh
        - -c
        - while true; do echo "node_load1 $(cut -d" " -f1 /proc/loadavg)" > /out/.m; mv /out/.m /out/metrics; sleep 10; done
      - name: serve
        image: busybox:1.37
        ports:
        - containerPort: 9100
        readinessProbe:
          httpGet:
            path: /metrics
            port: 9100
          periodSeconds: 4
          timeoutSeconds: 5
        volumeMounts:
        - name: out
          mountPath: /out
        command:
        - sh
        - -c
        - exec httpd -f -p 9100 -h /out
      volumes:
      - name: out
        emptyDir: {}
