"""Checks that a command that is mounted from a ConfigMap or Secret has an executable file mode."""

from pathlib import PurePosixPath

from donegate.checks.scan import Scan
from donegate.k8s.field_path import FieldPath

_DEFAULT_MODE, _ANY_EXECUTE = 0o644, 0o111


def executable(scan: Scan, pod: FieldPath, container: FieldPath) -> None:
    program = next(iter(container["command"]), FieldPath(""))
    path = PurePosixPath(program.text)
    above = [m for m in container["volumeMounts"] if path.is_relative_to(m["mountPath"].text or "/")]
    if not above:
        return
    mount = max(above, key=lambda mount: len(mount["mountPath"].text))
    file = mount["subPath"].text / path.relative_to(mount["mountPath"].text or "/")
    volume = next((one for one in pod["volumes"] if one["name"].text == mount["name"].text), FieldPath({}))
    if source := volume["configMap"] or volume["secret"]:
        item = next((item for item in source["items"] if item["path"].text == str(file)), FieldPath({}))
        mode = (item["mode"] or source["defaultMode"]).value or _DEFAULT_MODE
        if not mode & _ANY_EXECUTE:
            wanted = f"an executable file (set {source.path}.defaultMode to 0755)"
            scan.report("wired/script-mode", program, wanted, f"mode 0{mode:o}")
