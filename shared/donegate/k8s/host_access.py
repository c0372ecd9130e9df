"""Finds settings that give a pod access to its node. The baseline Pod Security Standard forbids them."""

from collections.abc import Iterator
from typing import Any

from donegate.core.objects import dig

_SWITCHES = ("hostNetwork", "hostPID", "hostIPC", "privileged", "hostProcess")
_HARMLESS_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}


def host_access(value: Any) -> Iterator[str]:
    """Yields the names of such settings at any depth, since a custom resource can nest a pod template."""
    if isinstance(value, dict):
        yield from (field for field in _SWITCHES if value.get(field) is True)
        yield from (field for field in ("hostPath", "hostPort") if value.get(field))
        if isinstance(added := dig(value, "capabilities", "add"), list):
            names = (str(name).upper().removeprefix("CAP_") for name in added)
            yield from (f"capability {name}" for name in names if name not in _HARMLESS_CAPABILITIES)
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from host_access(child)
