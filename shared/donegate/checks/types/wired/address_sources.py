"""Finds network addresses in a pod's env variables and mounted ConfigMaps."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from donegate.checks.cluster_view import Unreadable
from donegate.checks.pod_sources import serving_containers
from donegate.checks.scan import Scan
from donegate.core.objects import Obj
from donegate.k8s.field_path import FieldPath

_ADDRESS = re.compile(r"(?:(?:jdbc:)?([a-z+]+)://(?:[^/@]*@)?)?([a-z][a-z0-9.-]*)(?::(\d{1,5}))?(?:[/?;].*)?")
_NAMES_AN_ADDRESS = re.compile(r"(?i)host|addr|url|uri|server|endpoint")
_NAMES_A_HOST = re.compile(r"(?i)(.+)(?<!virtual_)(?<!v)(?:host|hostname|addr|address)")
_NOT_NETWORK = ("gs", "file", "unix", "sqlite")
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Not in a comment, and not the default of a `${VARIABLE:default}`.
_URL_IN_A_FILE = re.compile(
    r"(?m)^(?![ \t]*(?://|;))[^#$\n]{0,200}?://(?:[^\s/@]{0,200}@)?([a-z][a-z0-9.-]{0,200}):(\d{1,5})(?![\w@])"
)


class Address(NamedTuple):
    at: FieldPath
    host: str
    port: int | None
    # False for a bare word, which may not be a host, and for an address in a file, which may be unused.
    is_called: bool


def in_variables(scan: Scan, pod: FieldPath) -> Iterator[Address]:
    for container in serving_containers(pod):
        variables = dict(_variables(scan, container))
        for name, value in variables.items():
            found = _NAMES_AN_ADDRESS.search(name) and _ADDRESS.fullmatch(value.text)
            if found and found[1] not in _NOT_NETWORK:
                scheme, host, port = found.groups()
                is_called = bool(scheme or port or ".svc" in host or _NAMES_A_HOST.fullmatch(name))
                number = int(port) if port else _implied_port(name, scheme, variables)
                yield Address(value, host, number, is_called)


def _implied_port(name: str, scheme: str, variables: dict[str, FieldPath]) -> int | None:
    """Returns the port of an address without one: `X_PORT` for `X_HOST`, or else the scheme's default."""
    if host := _NAMES_A_HOST.fullmatch(name):
        port = variables.get(f"{host[1]}PORT", FieldPath("")).text
        return int(port) if re.fullmatch(r"[0-9]{1,5}", port) else None
    return None if f"{name.rpartition('_')[0]}_PORT" in variables else _DEFAULT_PORTS.get(scheme)


def _variables(scan: Scan, container: FieldPath) -> Iterator[tuple[str, FieldPath]]:
    """Yields each env variable with the field that sets it. If a name repeats, the last one counts."""
    for source in container["envFrom"]:
        data = _data(scan, "ConfigMap", source["configMapRef"]) | _data(scan, "Secret", source["secretRef"])
        for key, value in data.items():
            yield source["prefix"].text + key, FieldPath(value, f"{source.path}.{key}")
    for variable in container["env"]:
        reference = variable.at("valueFrom.configMapKeyRef")
        value = _data(scan, "ConfigMap", reference).get(reference["key"].text)
        yield variable["name"].text, FieldPath(value, reference.path) if reference else variable["value"]


def in_files(scan: Scan, pod: FieldPath) -> Iterator[Address]:
    mounts = [mount for container in serving_containers(pod) for mount in container["volumeMounts"]]
    for volume in pod["volumes"]:
        data = _data(scan, "ConfigMap", volume["configMap"])
        items = [(item["key"].text, item["path"].text) for item in volume.at("configMap.items")]
        parts = {mount["subPath"].text for mount in mounts if mount["name"].text == volume["name"].text}
        for key, path in items or zip(data, data, strict=True):
            for host, port in _URL_IN_A_FILE.findall(data.get(key, "")) if parts & {"", path} else ():
                yield Address(FieldPath(None, f"{volume.path}.configMap.{key}"), host, int(port), False)


def _data(scan: Scan, kind: str, reference: FieldPath) -> Obj:
    """Returns the data of a ConfigMap or Secret, or an empty dict. A Secret's values are masked."""
    with suppress(Unreadable):
        if name := reference["name"].text:
            return FieldPath(scan.cluster.get(kind, scan.namespace, name, "v1"))["data"].mapping
    return {}
