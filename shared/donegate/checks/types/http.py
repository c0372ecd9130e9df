"""`http`: a Service answers a GET. It counts only once the rollout behind the Service has finished."""

from urllib.parse import parse_qsl

from donegate.checks.cluster_view import CheckResult
from donegate.checks.context import CheckContext
from donegate.checks.probes import HttpProbe
from donegate.checks.results import all_of, broken, ok, shorten, waiting
from donegate.checks.selection import missing
from donegate.checks.types.healthy import healthy
from donegate.checks.types.healthy.network import owners_of, pods_behind
from donegate.core.masking import secrets_used_by
from donegate.core.masking.search import visible
from donegate.core.objects import Obj, dig
from donegate.criteria.check_types import Http


def http(check: Http, scene: CheckContext) -> CheckResult:
    namespace = check.namespace or ""
    service = scene.get("Service", namespace, check.service, "v1")
    if service is None:
        return missing(f"Service {namespace}/{check.service}")
    port = service_port(service, check.port)
    if port is None:
        return broken(
            service, "spec.ports", str(check.port or "a port"), f"it has no port {check.port or ''}"
        )
    pods = pods_behind(service, scene)
    rollout = all_of([healthy(obj, scene, 0) for obj in (*owners_of(pods, scene), service)], "")
    if rollout.state != "ok":
        return rollout
    path, _, query = check.path.partition("?")
    params = tuple(parse_qsl(query, keep_blank_values=True))
    uids = frozenset(pod["metadata"]["uid"] for pod in pods)
    names = _one_pod_for_each_set_of_secrets(pods)
    status, body = scene.ask(
        HttpProbe(namespace, check.service, port, path, params, check.scheme, uids, names)
    )
    request, answer = f"GET {check.path}", f"{status} {shorten(' '.join(body.split()), 200)!r}"
    if status != check.status:
        return waiting(service, request, f"status {check.status}", f"{request} answered {answer}")
    if check.contains and not visible(check.contains, body):
        return waiting(service, request, f"a body with {check.contains!r}", f"{request} answered {answer}")
    return ok(service, f"answered {request} with {status}")


def _one_pod_for_each_set_of_secrets(pods: list[Obj]) -> tuple[str, ...]:
    names = {frozenset(secrets_used_by(pod)): pod["metadata"]["name"] for pod in pods}
    return tuple(sorted(names.values()))


def service_port(service: Obj, wanted: int | str | None) -> int | None:
    for port in dig(service, "spec", "ports", default=()):
        if wanted is None or str(wanted) in (str(port["port"]), port.get("name")):
            return int(port["port"])
    return None
