"""Runs Helm against the Api's own cluster. People's text can never become a flag."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from donegate.cluster.kubeconfig import KubeContext
from donegate.cluster.process import run_program
from donegate.core.masking import mask_text
from donegate.errors import BadInput, Unavailable

Binary = Callable[[], Awaitable[Path]]
Flags = Mapping[str, str | int | bool | list[str] | None]

# Each of these would override the kubeconfig that we hand over, or print values.
_OVERRIDES = (
    "KUBEAPISERVER KUBECONTEXT KUBETOKEN KUBECAFILE KUBEASUSER KUBEASGROUPS KUBEINSECURE_SKIP_TLS_VERIFY "
    "KUBETLS_SERVER_NAME NAMESPACE DEBUG"
)
_OUTAGES = ("cluster unreachable", "connection refused", "i/o timeout", "TLS handshake timeout")
_SECONDS = 900


class HelmFailed(BadInput):
    code = "helm_failed"


class HelmProgram:
    def __init__(self, binary: Binary, context: KubeContext | None) -> None:
        self._binary = binary
        self._kubeconfig = json.dumps(context.as_kubeconfig() if context else {}, default=str).encode()

    async def run(
        self, command: str, arguments: Sequence[str], flags: Flags, files: Mapping[str, bytes] | None = None
    ) -> str:
        """Runs in a private, empty folder that holds `files`. The output is not masked."""
        line = [str((await self._binary()).absolute()), *command.split(), *_spelt(flags), "--", *arguments]
        if any("\0" in part for part in line):
            raise BadInput("A Helm argument cannot contain a NUL character")
        with TemporaryDirectory(prefix="donegate-helm-") as name:
            folder = Path(name)
            for file, content in {**(files or {}), "kubeconfig": self._kubeconfig}.items():
                (folder / file).touch(0o600)
                (folder / file).write_bytes(content)
            env = dict.fromkeys(f"HELM_{name}" for name in _OVERRIDES.split())
            result = await run_program(
                line, env=env | {"KUBECONFIG": str(folder / "kubeconfig")}, cwd=folder, timeout=_SECONDS
            )
        if result.code:
            reason = mask_text(result.errors).removeprefix("Error: ").split("\n\nUse --debug")[0][-4000:]
            failure = Unavailable if any(sign in reason for sign in _OUTAGES) else HelmFailed
            raise failure(f"helm {command}: {reason}")
        return result.output


def _spelt(flags: Flags) -> list[str]:
    return [
        f"--{name}" if value is True else f"--{name}={value}"
        for name, given in flags.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None and value is not False
    ]
