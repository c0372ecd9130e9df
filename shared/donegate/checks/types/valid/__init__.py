"""`valid`: the Prometheus rules, dashboards, JSON or YAML inside an object are valid."""

from donegate.checks.check_type import CheckType
from donegate.checks.cluster_view import ClusterView
from donegate.checks.results import CheckResult
from donegate.checks.scan import Scan
from donegate.checks.selection import for_each_object
from donegate.checks.types.valid import config_maps, rules
from donegate.core.objects import Obj
from donegate.criteria.check_types import Valid
from donegate.k8s.fields import group


def valid(obj: Obj, cluster: ClusterView) -> CheckResult:
    if not has_content(obj):
        return CheckResult("unknown", f"this {obj['kind']} has no rules, dashboard, JSON or YAML to validate")
    scan = Scan(obj, cluster)
    if obj["kind"] == "ConfigMap":
        config_maps.inspect(scan)
    else:
        rules.inspect(scan, scan.spec["groups"])
    return scan.result(f"the content of {scan.ref} is valid")


def has_content(obj: Obj) -> bool:
    if (obj["apiVersion"], obj["kind"]) == ("v1", "ConfigMap"):
        return any(config_maps.documents(obj))
    return (group(obj), obj["kind"]) == ("monitoring.coreos.com", "PrometheusRule")


CHECK = CheckType[Valid](
    for_each_object(lambda obj, _, context: valid(obj, context)), finds_static_flaws=True
)
