"""`valid`: what an object carries for another program to read parses and makes sense."""

from donegate.checks.cluster_view import CheckResult, ClusterView
from donegate.checks.inspection import Inspection
from donegate.checks.types.valid import config_maps, rules
from donegate.core.objects import Obj
from donegate.k8s.fields import group


def valid(obj: Obj, world: ClusterView) -> CheckResult:
    if not has_content(obj):
        return CheckResult(
            "unknown", f"this {obj['kind']} holds no rules, dashboard, JSON or YAML to validate"
        )
    look = Inspection(obj, world)
    if obj["kind"] == "ConfigMap":
        config_maps.inspect(look)
    else:
        rules.inspect(look, look.spec["groups"])
    return look.judgement(f"the content of {look.ref} is valid")


def has_content(obj: Obj) -> bool:
    if (obj["apiVersion"], obj["kind"]) == ("v1", "ConfigMap"):
        return any(config_maps.documents(obj))
    return (group(obj), obj["kind"]) == ("monitoring.coreos.com", "PrometheusRule")
