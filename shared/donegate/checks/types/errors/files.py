"""Confirms a logged file error with the pod's volumes."""

import re
from pathlib import PurePosixPath

from donegate.checks.context import CheckContext
from donegate.checks.scan import only
from donegate.checks.types.dependencies.client import config_data
from donegate.core.objects import Obj
from donegate.k8s.field_path import FieldPath

_PATH = re.compile(r"(?<![\w/:.])/[\w.-]+(?:/[\w.-]+)*")
# The C library's texts for EROFS and ENOENT.
_READ_ONLY = re.compile(r"(?i)read-only file system|EROFS")
_NOT_FOUND = re.compile(r"(?i)no such file or directory|ENOENT")
# Any client can ask a web server for a file that it does not have.
_REQUESTED = re.compile(r"\b(?:GET|HEAD) /")


def volume_problem(line: str, pod: Obj, container_name: str, context: CheckContext) -> str:
    """Describes why the pod cannot write or find a path that the line names, or returns ""."""
    spec = FieldPath(pod)["spec"]
    container = next(
        c for c in (*spec["containers"], *spec["initContainers"]) if c["name"].text == container_name
    )
    volumes = {volume["name"].text: volume for volume in spec["volumes"]}
    for path in map(PurePosixPath, _PATH.findall(line)[::-1][:3]):
        around = [one for one in container["volumeMounts"] if path.is_relative_to(one["mountPath"].text)]
        mount = max(around, key=lambda one: len(one["mountPath"].text), default=FieldPath({}))
        volume = volumes.get(mount["name"].text, FieldPath({}))
        if _READ_ONLY.search(line):
            if mount["readOnly"] or any(volume[kind] for kind in ("configMap", "secret", "projected")):
                return f"volume {mount['name'].text} is read-only"
            if not mount and container.at("securityContext.readOnlyRootFilesystem"):
                return f"readOnlyRootFilesystem is set, and no volume is mounted over {path}"
        elif _NOT_FOUND.search(line) and not _REQUESTED.search(line) and mount and not mount["subPath"]:
            files = _files_in(volume, pod["metadata"]["namespace"], context)
            if files and str(path.relative_to(mount["mountPath"].text)) not in (".", *files):
                return f"volume {mount['name'].text} has {only(files)}"
    return ""


def _files_in(volume: FieldPath, namespace: str, context: CheckContext) -> list[str]:
    for kind, source, field in (("ConfigMap", "configMap", "name"), ("Secret", "secret", "secretName")):
        if name := volume[source][field].text:
            items = [item["path"].text for item in volume[source]["items"]]
            return items or list(config_data(context, namespace, kind, name))
    return []
