"""What a pod, or a workload's pod template, refers to."""

import re
from collections.abc import Iterator

from donegate.checks.cluster_view import each
from donegate.checks.inspection import Inspection, name_of, only, suggest
from donegate.checks.pod_sources import pod_of, ports_of
from donegate.checks.types.wired import addresses, admission, scripts
from donegate.checks.types.wired.selection import SelectedPods
from donegate.checks.types.wired.storage import storage_class
from donegate.core.objects import Obj, dig
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import format_selector, selects

_HANDLERS = ("startupProbe", "readinessProbe", "livenessProbe", "lifecycle.postStart", "lifecycle.preStop")
# Kubernetes puts these in every namespace, a moment after it is made.
_ROOT_CA = "kube-root-ca.crt"
_DEFAULT_ACCOUNT = "default"
_REFERENCE = re.compile(r"(?<!\$)\$\(([^)]+)\)")


def workload(look: Inspection) -> None:
    pod = pod_of(look.root.mapping) or FieldPath({})
    spec, labels = pod["spec"], pod.at("metadata.labels").mapping
    files = dict(each(spec["volumes"], lambda volume: (volume["name"].text, _volume(look, volume))))
    for claim in look.spec["volumeClaimTemplates"]:
        files[claim.at("metadata.name").text] = None
        storage_class(look, claim["spec"])
    for container in (*spec["initContainers"], *spec["containers"]):
        _environment(look, container)
        _mounts(look, container, files)
        _handler_ports(look, container)
        scripts.executable(look, spec, container)
        _order_of_variables(look, container)
        admission.non_root(look, spec, container)
    addresses.services_called(look, spec, labels)
    if look.ref.kind == "CronJob":
        admission.cron_job(look, spec)
    identity(look, spec)
    look.need(spec["runtimeClassName"], "RuntimeClass.node.k8s.io")
    for claim in spec["resourceClaims"]:
        look.need(claim["resourceClaimName"], "ResourceClaim.resource.k8s.io")
        look.need(claim["resourceClaimTemplateName"], "ResourceClaimTemplate.resource.k8s.io")
    _governing_service(look, labels)
    for constraint in spec["topologySpreadConstraints"]:
        if not selects(constraint["labelSelector"].mapping, labels):
            SelectedPods(look, constraint["labelSelector"].mapping).require(constraint["labelSelector"])


def identity(look: Inspection, spec: FieldPath) -> None:
    account = spec["serviceAccountName"] or spec["serviceAccount"]
    if account.text != _DEFAULT_ACCOUNT:
        look.need(account, "ServiceAccount")
    pull_secrets(look, spec)
    look.need(spec["priorityClassName"], "PriorityClass.scheduling.k8s.io")


def pull_secrets(look: Inspection, holder: FieldPath) -> None:
    for entry in holder["imagePullSecrets"]:
        secret = look.need(entry["name"], "Secret")
        if secret and not str(secret.get("type")).startswith("kubernetes.io/docker"):
            wanted = f"Secret {name_of(secret)} to be of type kubernetes.io/dockerconfigjson"
            look.fault(entry["name"], wanted, f"type {secret.get('type')}, which the kubelet ignores")


def _environment_sources(container: FieldPath) -> Iterator[tuple[str, FieldPath]]:
    """Each reference by which a container's environment is filled, with its kind."""
    for kind, whole, single in (
        ("ConfigMap", "configMapRef", "configMapKeyRef"),
        ("Secret", "secretRef", "secretKeyRef"),
    ):
        yield from ((kind, source[whole]) for source in container["envFrom"] if source[whole])
        values = (variable["valueFrom"][single] for variable in container["env"])
        yield from ((kind, value) for value in values if value)


def _volume_sources(volume: FieldPath) -> Iterator[tuple[str, FieldPath, FieldPath]]:
    """Each ConfigMap and Secret that fills a volume: its kind, the reference, and the name in that."""
    for holder in (volume, *volume.at("projected.sources")):
        if source := holder["configMap"]:
            yield "ConfigMap", source, source["name"]
        if source := holder["secret"]:
            yield "Secret", source, source["secretName"] or source["name"]


def need_key(look: Inspection, kind: str, reference: FieldPath) -> None:
    """A reference with a name, and perhaps a key. The environment cannot take a key of binaryData."""
    if not reference["optional"] and (source := look.need(reference["name"], kind)):
        _has_key(look, reference["key"], source, list(source.get("data") or ()))


def _has_key(look: Inspection, key: FieldPath, source: Obj, keys: list[str]) -> None:
    if key.text and key.text not in keys:
        wanted = f"key {key.text} in {source['kind']} {name_of(source)}"
        look.fault(key, wanted, only(keys, "no keys") + suggest(key.text, keys))


def _environment(look: Inspection, container: FieldPath) -> None:
    each(_environment_sources(container), lambda source: need_key(look, *source))


def _order_of_variables(look: Inspection, container: FieldPath) -> None:
    """The kubelet fills in only what is defined above, and leaves the rest as it is written."""
    if container["envFrom"]:
        return
    names = [variable["name"].text for variable in container["env"]]
    for index, variable in enumerate(container["env"]):
        for name in _REFERENCE.findall(variable["value"].text):
            if name in names[index + 1 :] and name not in names[:index]:
                look.fault(variable["value"], f"{name} to be defined above it", "it below, too late for $()")


def _volume(look: Inspection, volume: FieldPath) -> list[str] | None:
    """Returns the files in the volume, where they are all known."""
    look.need(volume.at("persistentVolumeClaim.claimName"), "PersistentVolumeClaim")
    storage_class(look, volume.at("ephemeral.volumeClaimTemplate.spec"))
    look.need(volume.at("csi.nodePublishSecretRef.name"), "Secret")
    if not volume.at("azureFile.secretNamespace"):
        look.need(volume.at("azureFile.secretName"), "Secret")
    for _, source in volume.entries():
        look.need(source.at("secretRef.name"), "Secret")
    parts = [_files(look, *source) for source in _volume_sources(volume)]
    if not parts or None in parts or len(parts) < len(list(volume.at("projected.sources"))):
        return None
    return [file for part in parts for file in part or ()]


def _files(look: Inspection, kind: str, reference: FieldPath, name: FieldPath) -> list[str] | None:
    if reference["optional"] or name.text == _ROOT_CA or (source := look.need(name, kind)) is None:
        return None
    keys = [*(source.get("data") or ()), *(source.get("binaryData") or ())]
    for item in reference["items"]:
        _has_key(look, item["key"], source, keys)
    return [item["path"].text for item in reference["items"]] or keys


def _mounts(look: Inspection, container: FieldPath, volumes: dict[str, list[str] | None]) -> None:
    for mount in (*container["volumeMounts"], *container["volumeDevices"]):
        name, path = mount["name"].text, _parts(mount["subPath"].text)
        if name not in volumes:
            look.fault(mount["name"], f"a volume named {name}", only(volumes))
        elif (files := volumes[name]) is not None and path and not _is_among(path, files):
            # The pod starts all the same, with an empty folder where the file should be.
            look.fault(mount["subPath"], f"a file {mount['subPath'].text} in volume {name}", only(files))


def _is_among(path: list[str], files: list[str]) -> bool:
    return any(_parts(file)[: len(path)] == path for file in files)


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".", "..data")]


def _handler_ports(look: Inspection, container: FieldPath) -> None:
    ports = ports_of(container["ports"], "containerPort")
    for handler in map(container.at, _HANDLERS):
        port = handler.at("httpGet.port") or handler.at("tcpSocket.port")
        if port and not port.text.isdecimal() and port.text not in (declared.name for declared in ports):
            look.fault(port, f"a port named {port.text} in container {container['name'].text}", only(ports))


def _governing_service(look: Inspection, labels: Obj) -> None:
    """A StatefulSet's pods get their DNS names from it."""
    name = look.spec["serviceName"]
    if (service := look.need(name, "Service")) is None:
        return
    # The Service may also select by labels that pods are given later, so only a contradiction counts.
    selector = dig(service, "spec", "selector", default={})
    if any(labels.get(key, value) != value for key, value in selector.items()):
        found = f"that it selects {format_selector({'matchLabels': selector})}"
        look.fault(name, f"Service {name.text} to select this StatefulSet's pods", found)
    if dig(service, "spec", "clusterIP") != "None":
        look.notes.append(f"Service {name.text} is not headless, so pods may have no DNS names of their own")
