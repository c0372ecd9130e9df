"""Checks the references of a pod or a pod template."""

import re
from collections.abc import Iterator

from donegate.checks.cluster_view import gather
from donegate.checks.pod_sources import PodSource, pod_of, ports_of
from donegate.checks.results import missing_root
from donegate.checks.scan import Scan, name_of, only, suggest
from donegate.checks.types.wired import admission, scripts
from donegate.checks.types.wired.selection import SelectedPods, serves
from donegate.checks.types.wired.storage import storage_class
from donegate.checks.types.wired.usage import is_in_settings
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector, selects

_HANDLERS = ("startupProbe", "readinessProbe", "livenessProbe", "lifecycle.postStart", "lifecycle.preStop")
# Kubernetes creates these in every new namespace, after a short delay.
_ROOT_CA = "kube-root-ca.crt"
_DEFAULT_ACCOUNT = "default"
_REFERENCE = re.compile(r"(?<!\$)\$\(([^)]+)\)")


def workload(scan: Scan) -> None:
    pod = pod_of(scan.root.mapping)
    spec, labels = pod["spec"], pod.at("metadata.labels").mapping
    files = dict(gather(spec["volumes"], lambda volume: (volume["name"].text, _volume(scan, volume))))
    for claim in scan.spec["volumeClaimTemplates"]:
        files[claim.at("metadata.name").text] = None
        storage_class(scan, claim["spec"])
    for container in (*spec["initContainers"], *spec["containers"]):
        _environment(scan, container)
        _mounts(scan, container, files)
        _handler_ports(scan, container)
        scripts.executable(scan, spec, container)
        _order_of_variables(scan, container)
        admission.non_root(scan, spec, container)
    if scan.ref.kind == "CronJob":
        admission.cron_job(scan, spec)
    identity(scan, spec)
    scan.require(spec["runtimeClassName"], "RuntimeClass.node.k8s.io")
    for claim in spec["resourceClaims"]:
        scan.require(claim["resourceClaimName"], "ResourceClaim.resource.k8s.io")
        scan.require(claim["resourceClaimTemplateName"], "ResourceClaimTemplate.resource.k8s.io")
    _governing_service(scan, labels)
    for constraint in spec["topologySpreadConstraints"]:
        if not selects(constraint["labelSelector"].mapping, labels):
            SelectedPods(scan, constraint["labelSelector"].mapping).require(constraint["labelSelector"])


def identity(scan: Scan, spec: FieldPath) -> None:
    account = spec["serviceAccountName"] or spec["serviceAccount"]
    if account.text != _DEFAULT_ACCOUNT:
        scan.require(account, "ServiceAccount")
    pull_secrets(scan, spec)
    scan.require(spec["priorityClassName"], "PriorityClass.scheduling.k8s.io")


def pull_secrets(scan: Scan, holder: FieldPath) -> None:
    for entry in holder["imagePullSecrets"]:
        with scan.warning_unless(lambda: _pulls_later(scan)):
            secret = scan.require(entry["name"], "Secret")
            if secret and not str(secret.get("type")).startswith("kubernetes.io/docker"):
                wanted = f"type kubernetes.io/dockerconfigjson for Secret {name_of(secret)}"
                scan.report("wired/pull-secret-type", entry["name"], wanted, f"type {secret.get('type')}")


def _pulls_later(scan: Scan) -> bool:
    """Returns whether no pod starts now. If one does, its health shows whether it needs a pull Secret."""
    return scan.ref.kind == "CronJob" or scan.spec["replicas"].value == 0 or bool(scan.spec["suspend"])


def _environment_sources(container: FieldPath) -> Iterator[tuple[str, FieldPath]]:
    """Yields the kind and the reference of each ConfigMap and Secret in a container's env."""
    for kind, whole, single in (
        ("ConfigMap", "configMapRef", "configMapKeyRef"),
        ("Secret", "secretRef", "secretKeyRef"),
    ):
        yield from ((kind, source[whole]) for source in container["envFrom"] if source[whole])
        values = (variable["valueFrom"][single] for variable in container["env"])
        yield from ((kind, value) for value in values if value)


def _volume_sources(volume: FieldPath) -> Iterator[tuple[str, FieldPath, FieldPath]]:
    """Yields the kind, the reference and the name of each ConfigMap and Secret in a volume."""
    for holder in (volume, *volume.at("projected.sources")):
        if source := holder["configMap"]:
            yield "ConfigMap", source, source["name"]
        if source := holder["secret"]:
            yield "Secret", source, source["secretName"] or source["name"]


def require_key(scan: Scan, kind: str, reference: FieldPath) -> None:
    """Checks a reference's name and key. An env variable cannot use a key of binaryData."""
    if not reference["optional"] and (source := scan.require(reference["name"], kind)):
        _has_key(scan, reference["key"], source, list(source.get("data") or ()))


def _has_key(scan: Scan, key: FieldPath, source: Obj, keys: list[str]) -> None:
    if key.text and key.text not in keys:
        hint = f"; it has {only(keys, 'no keys')}{suggest(key.text, keys)}"
        scan.not_found("wired/key", key, f"key {key.text} in {source['kind']} {name_of(source)}", hint)
        scan.caused_by(missing_root(source["kind"], scan.namespace, name_of(source), key.text))


def _environment(scan: Scan, container: FieldPath) -> None:
    gather(_environment_sources(container), lambda source: require_key(scan, *source))


def _order_of_variables(scan: Scan, container: FieldPath) -> None:
    """Checks $(VAR) references. The kubelet expands only variables that are defined earlier."""
    if container["envFrom"]:
        return
    names = [variable["name"].text for variable in container["env"]]
    for index, variable in enumerate(container["env"]):
        for name in _REFERENCE.findall(variable["value"].text):
            if name in names[index + 1 :] and name not in names[:index]:
                scan.report("wired/env-order", variable["value"], f"{name} to be defined above", "it below")


def _volume(scan: Scan, volume: FieldPath) -> list[str] | None:
    """Checks a volume's references. Returns its files, or None if they are not all known."""
    scan.require(volume.at("persistentVolumeClaim.claimName"), "PersistentVolumeClaim")
    storage_class(scan, volume.at("ephemeral.volumeClaimTemplate.spec"))
    scan.require(volume.at("csi.nodePublishSecretRef.name"), "Secret")
    if not volume.at("azureFile.secretNamespace"):
        scan.require(volume.at("azureFile.secretName"), "Secret")
    for _, source in volume.entries():
        scan.require(source.at("secretRef.name"), "Secret")
    parts = [_files(scan, *source) for source in _volume_sources(volume)]
    if not parts or None in parts or len(parts) < len(list(volume.at("projected.sources"))):
        return None
    return [file for part in parts for file in part or ()]


def _files(scan: Scan, kind: str, reference: FieldPath, name: FieldPath) -> list[str] | None:
    if reference["optional"] or name.text == _ROOT_CA:
        return None
    source = scan.require(name, kind)
    if source is None:
        return None
    keys = [*(source.get("data") or ()), *(source.get("binaryData") or ())]
    for item in reference["items"]:
        _has_key(scan, item["key"], source, keys)
    return [item["path"].text for item in reference["items"]] or keys


def _mounts(scan: Scan, container: FieldPath, volumes: dict[str, list[str] | None]) -> None:
    for mount in (*container["volumeMounts"], *container["volumeDevices"]):
        name, sub_path = mount["name"].text, mount["subPath"]
        files, path = volumes.get(name), _parts(sub_path.text)
        if name not in volumes:
            scan.report("wired/volume-mount", mount["name"], f"a volume named {name}", only(volumes))
        elif files is not None and path and not _is_among(path, files):
            # The pod starts anyway, with an empty directory in place of the file.
            scan.report("wired/sub-path", sub_path, f"a file {sub_path.text} in volume {name}", only(files))


def _is_among(path: list[str], files: list[str]) -> bool:
    return any(_parts(file)[: len(path)] == path for file in files)


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".", "..data")]


def _handler_ports(scan: Scan, container: FieldPath) -> None:
    ports = ports_of(container["ports"], "containerPort")
    for handler in map(container.at, _HANDLERS):
        port = handler.at("httpGet.port") or handler.at("tcpSocket.port")
        if port and not port.text.isdecimal() and port.text not in (declared.name for declared in ports):
            wanted = f"a port named {port.text} in container {container['name'].text}"
            scan.report("wired/container-port", port, wanted, only(ports))


def _governing_service(scan: Scan, labels: Obj) -> None:
    """Checks the Service that gives a StatefulSet's pods their DNS names."""
    name = scan.spec["serviceName"]
    with scan.warning_unless(lambda: _needs_dns_names(scan, name.text)):
        service = scan.require(name, "Service")
    if service is None:
        return
    # The Service may also select by labels that pods are given later, so only a contradiction counts.
    selector = dig(service, "spec", "selector", default={})
    if any(labels.get(key, value) != value for key, value in selector.items()):
        found = f"selector {format_selector({'matchLabels': selector})}"
        scan.report("wired/governing-service", name, f"Service {name.text} to select these pods", found)
    if dig(service, "spec", "clusterIP") != "None":
        wanted = f"Service {name.text} to be headless, so that each pod has a DNS name"
        scan.warn("wired/governing-service", name, wanted, "a Service with a cluster IP")


def _needs_dns_names(scan: Scan, service: str) -> bool:
    """Returns whether a StatefulSet's pods are probably meant to be reached through its missing Service."""
    pod = PodSource.of(scan.root.mapping)
    others = [other for other in scan.installed("Service", scan.namespace) if serves(other, pod.labels)]
    if (pod.ports and not others) or any(dig(other, "spec", "clusterIP") == "None" for other in others):
        return True
    # As in `db-0.db`, `$(POD_NAME).db` or `db.shop.svc`.
    host = re.escape(service)
    return is_in_settings(scan, rf"[\w)}}]\.{host}(?![\w-])|(?<![\w-]){host}\.\S{{1,64}}\.svc")
