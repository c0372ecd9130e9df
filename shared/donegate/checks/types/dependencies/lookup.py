"""Resolves a host name to a Service, as the cluster's DNS would, and guesses what a wrong name meant."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

from donegate.checks.cluster_view import ClusterView, Unreadable
from donegate.checks.scan import MAX_COMPARED, name_of
from donegate.checks.types.dependencies.addresses import Address
from donegate.core.objects import Obj, dig

# With a lower cutoff, cartservice would count as a misspelling of mailservice.
_TYPO_CUTOFF = 0.85
_ROLE = re.compile(r"-(master|primary|headless|service|svc)$")
_QUALIFIED = re.compile(r"(?:([^.]+)\.)?([^.]+)\.([^.]+)\.svc(?:\..*)?")
# Any web server may use these, so they do not tell which Service was meant.
_WEB_PORTS = (None, 80, 443, 3000, 5000, 8000, 8080, 8081, 8443, 9000)


@dataclass(frozen=True)
class Destination:
    """A name inside the cluster. `service` is None if nothing has that name."""

    namespace: str
    name: str
    service: Obj | None
    # The first label of `pod.service`, which names one pod.
    hostname: str = ""


def resolve(host: str, namespace: str, cluster: ClusterView) -> Destination | None:
    """Returns None for a host outside the cluster."""

    def destination(name: str, namespace: str, hostname: str = "") -> Destination:
        return Destination(namespace, name, cluster.get("Service", namespace, name, "v1"), hostname)

    if qualified := _QUALIFIED.fullmatch(host):
        return destination(qualified[2], qualified[3], qualified[1] or "")
    match host.split("."):
        case [name]:
            return destination(name, namespace)
        case [name, second] if second == namespace:
            return destination(name, namespace)
        case [hostname, name, third] if third == namespace:
            return destination(name, namespace, hostname)
        case [first, second]:
            if (in_service := destination(second, namespace, first)).service:
                return in_service
            with suppress(Unreadable):
                if cluster.get("Namespace", None, second, "v1"):
                    return destination(first, second)
    return None


def accepts(service: Obj, port: int | None) -> bool:
    """Returns whether the Service has the port. A headless or ExternalName Service is only a DNS record."""
    is_a_name = dig(service, "spec", "clusterIP") == "None" or dig(service, "spec", "type") == "ExternalName"
    return is_a_name or port is None or port in port_numbers(service)


def port_numbers(service: Obj) -> list[int]:
    return [port["port"] for port in dig(service, "spec", "ports", default=())]


def is_distinctive(port: int | None) -> bool:
    return port not in _WEB_PORTS


def likely_meant(address: Address, name: str, unused: Collection[Obj]) -> str:
    """Returns which of these Services a missing name probably stands for, or ""."""
    services = [service for service in unused if accepts(service, address.port)][:MAX_COMPARED]
    names = list(map(name_of, services))
    # Helm charts add a release prefix and a role suffix to Service names.
    alike = [other for other in names if f"-{_ROLE.sub('', other)}".endswith(f"-{_ROLE.sub('', name)}")]
    with_port = [one for one in services if address.port in port_numbers(one)]
    # The components of one product often share a port. Services with one selector are one server.
    is_one_server = len({str(dig(one, "spec", "selector")) for one in with_port}) == 1
    same_port = list(map(name_of, with_port)) if is_one_server and is_distinctive(address.port) else []
    return next(iter(get_close_matches(name, names, cutoff=_TYPO_CUTOFF) or alike or same_port), "")
