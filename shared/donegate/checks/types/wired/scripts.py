"""A script from a ConfigMap or Secret cannot be run as a command unless its volume makes it executable."""

from pathlib import PurePosixPath

from donegate.checks.inspection import Inspection
from donegate.k8s.field_path import FieldPath

_DEFAULT_MODE, _ANY_EXECUTE = 0o644, 0o111


def executable(look: Inspection, pod: FieldPath, container: FieldPath) -> None:
    program = next(iter(container["command"]), FieldPath(""))
    path = PurePosixPath(program.text)
    above = [
        mount for mount in container["volumeMounts"] if path.is_relative_to(mount["mountPath"].text or "/")
    ]
    if not above:
        return
    mount = max(above, key=lambda mount: len(mount["mountPath"].text))
    file = mount["subPath"].text / path.relative_to(mount["mountPath"].text or "/")
    volume = next((one for one in pod["volumes"] if one["name"].text == mount["name"].text), FieldPath({}))
    if source := volume["configMap"] or volume["secret"]:
        item = next((item for item in source["items"] if item["path"].text == str(file)), FieldPath({}))
        mode = (item["mode"] or source["defaultMode"]).value or _DEFAULT_MODE
        if not mode & _ANY_EXECUTE:
            look.fault(
                program, f"an executable file: set {source.path}.defaultMode to 0755", f"mode 0{mode:o}"
            )
