"""Small objects and a loopback server for these tests."""

import json
from contextlib import asynccontextmanager

from aiohttp import web

from donegate.k8s.kinds import Kind

CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps", True)
DEPLOYMENT = Kind("apps/v1", "Deployment", "deployments", True, True)


def obj(kind, name, namespace=None, api_version="v1", **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def deployment(namespace, name="web", replicas=0, **container):
    pod = {
        "containers": [{"name": "app", "image": "nginx:1.27", **container}],
        "terminationGracePeriodSeconds": 0,
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return obj("Deployment", name, namespace, "apps/v1", spec=spec)


def crd(group):
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
    }
    return obj("CustomResourceDefinition", f"widgets.{group}", None, "apiextensions.k8s.io/v1", spec=spec)


def kubeconfig(path, server, user=None, name="test", cluster=None):
    config = {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{"name": name, "cluster": {"server": server, **(cluster or {})}}],
        "users": [{"name": name, "user": user or {}}],
    }
    path.write_text(json.dumps(config))
    return str(path)


@asynccontextmanager
async def serving(handler):
    runner = web.ServerRunner(web.Server(handler), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
