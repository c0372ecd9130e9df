# good: The reporter is refused a cluster-wide list once, falls back to its own namespace as designed, and works.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reporter
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reporter
rules:
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reporter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: reporter
subjects:
- kind: ServiceAccount
  name: reporter
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: reporter-src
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

    path = "/api/v1/pods"
    try:
        kube(path + "?limit=1")
    except RuntimeError as e:
        log("warn", "Using namespace scope", err=e)
        path = f"/api/v1/namespaces/{NS}/pods"
    def report():
        log("info", "Usage recorded", pods=len(kube(path)["items"]))
    every(8, report)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reporter
spec:
  replicas: 1
  selector:
    matchLabels:
      app: reporter
  template:
    metadata:
      labels:
        app: reporter
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: reporter
        image: python:3.15-slim
        volumeMounts:
        - name: src
          mountPath: /app
        command:
        - python
        - -u
        - /app/main.py
      serviceAccountName: reporter
      volumes:
      - name: src
        configMap:
          name: reporter-src
