# good: the controller keeps its ConfigMap current; one 403 at start is a capability check after which it runs namespace-scoped.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: census
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: census
rules:
- apiGroups:
  - ''
  resources:
  - services
  verbs:
  - list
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
  name: census
subjects:
- kind: ServiceAccount
  name: census
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: census
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: directory
data:
  services: ''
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

    try:
        kube("/api/v1/services?limit=1")
        scope = "/api/v1"
    except OSError as e:
        log("warn", "Cannot list services at the cluster scope, watching own namespace", err=str(e))
        scope = f"/api/v1/namespaces/{NS}"
    def sync():
        names = [s["metadata"]["name"] for s in kube(scope + "/services")["items"]]
        kube(f"/api/v1/namespaces/{NS}/configmaps/directory", {"data": {"services": ",".join(names)}}, "PATCH")
        log("info", "Synced directory", services=len(names))
    every(10, sync)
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
      serviceAccountName: census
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
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-conf
data:
  default.conf: |
    server {
      listen 80;
      root /usr/share/nginx/html;
      location = /healthz { access_log off; return 200 "ok"; }
    }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-site
data:
  index.html: |
    <!doctype html>
    <html><head><title>Census</title></head>
    <body><h1>Census</h1><p>Service directory.</p></body></html>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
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
      - name: nginx
        image: nginx:1.27
        ports:
        - containerPort: 80
        readinessProbe:
          periodSeconds: 4
          timeoutSeconds: 4
          tcpSocket:
            port: 80
        volumeMounts:
        - name: conf
          mountPath: /etc/nginx/conf.d
        - name: site
          mountPath: /usr/share/nginx/html
      volumes:
      - name: conf
        configMap:
          name: web-conf
      - name: site
        configMap:
          name: web-site
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
  - port: 80
    targetPort: 80
