# broken: The Role grants deployments in the core API group instead of apps, so every list by the controller is forbidden.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: inventory
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: inventory
rules:
- apiGroups:
  - ''
  resources:
  - deployments
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: inventory
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inventory
subjects:
- kind: ServiceAccount
  name: inventory
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: inventory-src
data:
  main.py: |
    import json, os, ssl, sys, time, urllib.request

    def log(level, msg, **kw):
        print(level[0].upper() + time.strftime("%m%d %T.000000"), f"      1 main.py:{sys._getframe(1).f_lineno}]", json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kw.items()), file=sys.stderr, flush=True)

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", step.__name__ + " failed", error=str(e).strip())
            time.sleep(seconds)

    SA = "/var/run/secrets/kubernetes.io/serviceaccount/"
    NS = open(SA + "namespace").read()
    def kube(path, method="GET", body=None):
        req = urllib.request.Request("https://" + os.environ["KUBERNETES_SERVICE_HOST"] + ":" + os.environ["KUBERNETES_SERVICE_PORT"] + path, body and json.dumps(body).encode(),
            {"Authorization": "Bearer " + open(SA + "token").read(), "Content-Type": "application/json"}, method=method)
        try:
            return json.load(urllib.request.urlopen(req, timeout=8, context=ssl.create_default_context(cafile=SA + "ca.crt")))
        except urllib.error.HTTPError as e:
            raise RuntimeError(json.load(e)["message"]) from None

    def sync():
        found = kube(f"/apis/apps/v1/namespaces/{NS}/deployments")["items"]
        log("info", "Synced workloads", count=len(found))
    every(5, sync)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inventory
spec:
  replicas: 1
  selector:
    matchLabels:
      app: inventory
  template:
    metadata:
      labels:
        app: inventory
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: inventory
        image: python:3.15-slim
        volumeMounts:
        - name: src
          mountPath: /app
        command:
        - python
        - -u
        - /app/main.py
      serviceAccountName: inventory
      volumes:
      - name: src
        configMap:
          name: inventory-src
