"""The Services that a pod's settings name. One may yet be installed, so only a near miss or a port fails."""

import re
from contextlib import suppress
from difflib import get_close_matches

from donegate.checks.cluster_view import NotRecorded, Unreadable
from donegate.checks.inspection import MAX_COMPARED, Inspection, name_of, only
from donegate.checks.types.wired.selection import serves, service_ports
from donegate.checks.types.wired.settings import Address, in_files, in_variables
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath

# Looser than this, cartservice would be taken for a misspelling of mailservice.
_A_TYPO_APART = 0.85
_ROLE = re.compile(r"-(master|primary|headless|service|svc)$")
_QUALIFIED = re.compile(r"([^.]+)\.([^.]+)\.svc(?:\.cluster\.local\.?)?")


def services_called(look: Inspection, pod: FieldPath, labels: Obj) -> None:
    aliases = (name for entry in pod["hostAliases"] for name in entry["hostnames"].texts)
    own_names = {"localhost", pod["hostname"].text, *aliases}
    for address in (*in_variables(look, pod), *in_files(look, pod)):
        if address.host not in own_names and (address.is_called or address.port):
            with suppress(NotRecorded):
                _follow(look, address, labels)


def _follow(look: Inspection, address: Address, labels: Obj) -> None:
    if name := local_name(address.host, look.namespace):
        if service := look.world.get("Service", look.namespace, name, "v1"):
            _has_port(look, address, service, labels)
        elif address.is_called:
            _missing(look, address, name, labels)
    elif address.is_called and (found := _QUALIFIED.fullmatch(address.host)):
        _left_from_elsewhere(look, address, found[1], found[2])


def _left_from_elsewhere(look: Inspection, address: Address, name: str, namespace: str) -> None:
    """Settings that were copied from another namespace may still point there."""
    if look.world.get("Service", look.namespace, name, "v1"):
        with suppress(Unreadable):
            if not look.world.get("Service", namespace, name, "v1"):
                found = f"that it does not exist (did you mean the one in {look.namespace}?)"
                look.fault(address.at, f"Service {name} in namespace {namespace}", found)


def local_name(host: str, namespace: str | None) -> str:
    """The Service in this namespace that a host would be, or be a pod of."""
    found = re.fullmatch(
        rf"(?:[^.]+\.(?=.*\.svc))?([^.]+)(?:\.{namespace}(?:\.svc(?:\.cluster\.local\.?)?)?)?", host
    )
    return found[1] if found else ""


def _has_port(look: Inspection, address: Address, service: Obj, labels: Obj) -> None:
    """A pod's own Service is named to advertise it, perhaps as seen through a proxy."""
    if not (_takes(service, address.port) or serves(service, labels)):
        wanted = f"port {address.port} on Service {name_of(service)}"
        look.fault(address.at, wanted, only(service_ports(service)))


def _takes(service: Obj, port: int | None) -> bool:
    """A headless or ExternalName Service is only a DNS record, so any port passes through."""
    is_a_name = dig(service, "spec", "clusterIP") == "None" or dig(service, "spec", "type") == "ExternalName"
    return is_a_name or port is None or any(known.number == port for known in service_ports(service))


def _missing(look: Inspection, address: Address, name: str, labels: Obj) -> None:
    services = look.installed("Service", look.namespace)[:MAX_COMPARED]
    names = [name_of(one) for one in services if _takes(one, address.port) and not serves(one, labels)]
    # Charts put their release before a name, and a role after it.
    alike = [other for other in names if f"-{_ROLE.sub('', other)}".endswith(f"-{_ROLE.sub('', name)}")]
    if meant := get_close_matches(name, names, cutoff=_A_TYPO_APART) or alike:
        look.fault(address.at, f"Service {name}", f"that it does not exist (did you mean {meant[0]}?)")
    else:
        look.notes.append(f"{look.ref} names {address.host}, but there is no such Service")
