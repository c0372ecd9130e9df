"""`http`: a Service answers a GET. The request is sent only after its workloads have rolled out."""

from donegate.checks.check_type import CelCompiler, CheckType
from donegate.checks.context import CheckContext
from donegate.checks.probes import HttpProbe
from donegate.checks.results import CheckResult, all_of, broken, ok, shorten, waiting
from donegate.checks.selection import missing
from donegate.checks.types.healthy import healthy
from donegate.checks.types.healthy.network import owners_of, pods_behind
from donegate.core.masking.learning import secrets_used_by
from donegate.core.masking.search import visible
from donegate.core.objects import Obj, dig
from donegate.criteria.check_types import Http


def http(check: Http, context: CheckContext) -> CheckResult:
    namespace = check.namespace or ""
    service = context.get("Service", namespace, check.service, "v1")
    if service is None:
        return missing(f"Service {namespace}/{check.service}")
    port = service_port(service, check.port)
    if port is None:
        wanted = f"port {check.port or ''}".strip()
        return broken("http/port", service, "spec.ports", wanted, f"{wanted} not found")
    pods = pods_behind(service, context)
    rollout = all_of([healthy(obj, context, 0) for obj in (*owners_of(pods, context), service)])
    if rollout.state != "ok":
        return rollout
    uids = frozenset(pod["metadata"]["uid"] for pod in pods)
    names = one_pod_for_each_set_of_secrets(pods)
    probe = HttpProbe(namespace, check.service, port, check.path, (), check.scheme, uids, names)
    status, body = context.ask(probe)
    request = f"GET {check.path}"
    found = f"{request} answered {status} {shorten(' '.join(body.split()), 200)!r}"
    if status != check.status:
        return waiting("http/status", service, request, f"status {check.status}", found)
    if check.contains and not visible(check.contains, body):
        return waiting("http/body", service, request, f"a body with {check.contains!r}", found)
    return ok(service, f"answered {request} with {status}")


def one_pod_for_each_set_of_secrets(pods: list[Obj]) -> tuple[str, ...]:
    names = {frozenset(secrets_used_by(pod)): pod["metadata"]["name"] for pod in pods}
    return tuple(sorted(names.values()))


def service_port(service: Obj, wanted: int | str | None) -> int | None:
    for port in dig(service, "spec", "ports", default=()):
        if wanted is None or str(wanted) in (str(port["port"]), port.get("name")):
            return int(port["port"])
    return None


def _validate(check: Http, cel: CelCompiler) -> dict[str, str]:
    return {"path": "must not contain .."} if ".." in check.path.partition("?")[0].split("/") else {}


CHECK = CheckType(http, _validate)
