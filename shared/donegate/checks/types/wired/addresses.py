"""Checks the Service addresses in a pod's config.

A missing Service may be installed later, so only a wrong port or a likely typo fails.
"""

import re
from contextlib import suppress
from difflib import get_close_matches

from donegate.checks.cluster_view import NotRecorded, Unreadable
from donegate.checks.scan import MAX_COMPARED, Scan, name_of, only
from donegate.checks.types.wired.address_sources import Address, in_files, in_variables
from donegate.checks.types.wired.selection import serves, service_ports
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath

# With a lower cutoff, cartservice would count as a misspelling of mailservice.
_TYPO_CUTOFF = 0.85
_ROLE = re.compile(r"-(master|primary|headless|service|svc)$")
_QUALIFIED = re.compile(r"([^.]+)\.([^.]+)\.svc(?:\.cluster\.local\.?)?")


def services_called(scan: Scan, pod: FieldPath, labels: Obj) -> None:
    aliases = (name for entry in pod["hostAliases"] for name in entry["hostnames"].texts)
    own_names = {"localhost", pod["hostname"].text, *aliases}
    for address in (*in_variables(scan, pod), *in_files(scan, pod)):
        if address.host not in own_names and (address.is_called or address.port):
            with suppress(NotRecorded):
                _follow(scan, address, labels)


def _follow(scan: Scan, address: Address, labels: Obj) -> None:
    if name := local_name(address.host, scan.namespace):
        if service := scan.cluster.get("Service", scan.namespace, name, "v1"):
            _has_port(scan, address, service, labels)
        elif address.is_called:
            _missing(scan, address, name, labels)
    elif address.is_called and (found := _QUALIFIED.fullmatch(address.host)):
        _wrong_namespace(scan, address, found[1], found[2])


def _wrong_namespace(scan: Scan, address: Address, name: str, namespace: str) -> None:
    """Detects config that was copied from another namespace, and still points there."""
    if scan.cluster.get("Service", scan.namespace, name, "v1"):
        with suppress(Unreadable):
            if not scan.cluster.get("Service", namespace, name, "v1"):
                what = f"Service {name} in namespace {namespace}"
                hint = f" (did you mean the one in {scan.namespace}?)"
                scan.not_found("wired/address-host", address.at, what, hint)


def local_name(host: str, namespace: str | None) -> str:
    """Returns the name of the Service in this namespace that a hostname refers to, or ""."""
    pattern = rf"(?:[^.]+\.(?=.*\.svc))?([^.]+)(?:\.{namespace}(?:\.svc(?:\.cluster\.local\.?)?)?)?"
    found = re.fullmatch(pattern, host)
    return found[1] if found else ""


def _has_port(scan: Scan, address: Address, service: Obj, labels: Obj) -> None:
    """Checks the port. A pod's own Service is exempt: the pod may advertise it behind a proxy."""
    if not (_takes(service, address.port) or serves(service, labels)):
        wanted = f"port {address.port} on Service {name_of(service)}"
        scan.report("wired/address-port", address.at, wanted, only(service_ports(service)))


def _takes(service: Obj, port: int | None) -> bool:
    """Returns whether the Service accepts the port. A headless or ExternalName Service accepts any."""
    is_a_name = dig(service, "spec", "clusterIP") == "None" or dig(service, "spec", "type") == "ExternalName"
    return is_a_name or port is None or any(known.number == port for known in service_ports(service))


def _missing(scan: Scan, address: Address, name: str, labels: Obj) -> None:
    services = scan.installed("Service", scan.namespace)[:MAX_COMPARED]
    names = [name_of(one) for one in services if _takes(one, address.port) and not serves(one, labels)]
    # Helm charts add a release prefix and a role suffix to Service names.
    alike = [other for other in names if f"-{_ROLE.sub('', other)}".endswith(f"-{_ROLE.sub('', name)}")]
    if meant := get_close_matches(name, names, cutoff=_TYPO_CUTOFF) or alike:
        scan.not_found("wired/address-host", address.at, f"Service {name}", f" (did you mean {meant[0]}?)")
    else:
        scan.notes.append(f"{scan.ref} names {address.host}, but there is no such Service")
