# Objects for a role that this configuration does not run, as charts ship them. Nothing needs them.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: controller
spec:
  serviceName: controller
  selector:
    matchLabels:
      role: controller
  template:
    metadata:
      labels:
        role: controller
    spec:
      terminationGracePeriodSeconds: 1
      imagePullSecrets:
      - name: registry
      containers:
      - name: controller
        image: nginx:1.27
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: broker
spec:
  minAvailable: 1
  selector:
    matchLabels:
      role: broker
---
apiVersion: v1
kind: Service
metadata:
  name: broker
spec:
  selector:
    component: broker
  ports:
  - port: 9092
