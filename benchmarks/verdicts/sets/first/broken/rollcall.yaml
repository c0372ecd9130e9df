# broken: the Role grants get and watch but not list on pods, so the controller gets 403 on every sync and never writes its inventory.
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
  - pods
  verbs:
  - get
  - watch
- apiGroups:
  - ''
  resources:
  - configmaps
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: inventory
subjects:
- kind: ServiceAccount
  name: inventory
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inventory
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: inventory
data:
  pods: ''
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: controller-src
data:
  main.py: |
    import json, ssl, sys, time, urllib.request

    def log(level, msg, **kv):
        print(level[0].upper() + time.strftime("%m%d %T") + f".{int(time.time() % 1 * 1e6):06d}       1 main.go:{sys._getframe(1).f_lineno}]", json.dumps(msg), *(f"{k}={json.dumps(v, default=str)}" for k, v in kv.items()), file=sys.stderr, flush=True)

    def call(url, data=None, headers={}, method=None, context=None):
        req = urllib.request.Request(url, None if data is None else json.dumps(data).encode(), headers, method=method)
        with urllib.request.urlopen(req, timeout=5, context=context) as r:
            return r.read().decode()

    SA = "/var/run/secrets/kubernetes.io/serviceaccount/"
    NS = open(SA + "namespace").read()
    CA = ssl.create_default_context(cafile=SA + "ca.crt")
    def kube(path, data=None, method=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": "Bearer " + open(SA + "token").read(), "Content-Type": kind}
        return json.loads(call("https://kubernetes.default.svc" + path, data, headers, method, CA))

    def every(seconds, step):
        while True:
            try:
                step()
            except Exception as e:
                log("error", "operation failed", err=f"{type(e).__name__}: {e}".strip())
            time.sleep(seconds)

    def sync():
        pods = kube(f"/api/v1/namespaces/{NS}/pods")["items"]
        kube(f"/api/v1/namespaces/{NS}/configmaps/inventory", {"data": {"pods": ",".join(p["metadata"]["name"] for p in pods)}}, "PATCH")
        log("info", "Synced inventory", pods=len(pods))
    log("info", "Starting controller")
    every(8, sync)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller
spec:
  replicas: 1
  selector:
    matchLabels:
      app: controller
  template:
    metadata:
      labels:
        app: controller
    spec:
      terminationGracePeriodSeconds: 1
      serviceAccountName: inventory
      containers:
      - name: controller
        image: python:3.15-slim
        command:
        - python
        - -u
        - /app/main.py
        volumeMounts:
        - name: src
          mountPath: /app
      volumes:
      - name: src
        configMap:
          name: controller-src
