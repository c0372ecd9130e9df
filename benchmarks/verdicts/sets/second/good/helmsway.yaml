# good: Two replicas elect a leader through a Lease; the standby keeps logging that it failed to acquire it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: scheduler
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scheduler
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - create
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scheduler
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: scheduler
subjects:
- kind: ServiceAccount
  name: scheduler
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scheduler-src
data:
  main.py: |
    import json, os, socket, ssl, sys, time, urllib.request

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

    ME = socket.gethostname()
    URL = f"/apis/coordination.k8s.io/v1/namespaces/{NS}/leases"
    seen = (None, 0)
    try:
        kube(URL, "POST", {"metadata": {"name": "scheduler"}, "spec": {"holderIdentity": ME}})
    except RuntimeError as e:
        log("error", "error initially creating leader election record", err=e)
    def tick():
        global seen
        lease = kube(URL + "/scheduler")
        if lease["metadata"]["resourceVersion"] != seen[0]:
            seen = (lease["metadata"]["resourceVersion"], time.time())
        holder = lease["spec"]["holderIdentity"]
        if holder != ME and time.time() - seen[1] < 30:
            return log("info", "failed to acquire lease", holder=holder)
        lease["spec"] = {"holderIdentity": ME, "renewTime": time.strftime("%FT%T.000000Z", time.gmtime())}
        kube(URL + "/scheduler", "PUT", lease)
        log("info", "Reconciled schedule")
    every(5, tick)
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scheduler
spec:
  replicas: 2
  selector:
    matchLabels:
      app: scheduler
  template:
    metadata:
      labels:
        app: scheduler
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: scheduler
        image: python:3.15-slim
        volumeMounts:
        - name: src
          mountPath: /app
        command:
        - python
        - -u
        - /app/main.py
      serviceAccountName: scheduler
      volumes:
      - name: src
        configMap:
          name: scheduler-src
