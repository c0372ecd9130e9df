"""Finds the programs that donegate runs, and fetches those that the machine lacks."""

import os
import re
import shutil
import sys
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from donegate.errors import Unavailable
from donegate_local.locks import locked
from donegate_local.processes import output_of


@dataclass(frozen=True)
class Package:
    name: str
    versions: str
    instructions: str
    # Only a package that can print its version is taken from PATH.
    version_arguments: tuple[str, ...] = ()
    oldest: tuple[int, int] = (0, 0)
    newest_major: int = sys.maxsize
    in_debian: bool = False


# Older servers silently accept a stale write under a wildcard expected sequence.
NATS = Package(
    "nats-server",
    ">=2.12",
    "Put nats-server 2.12 or newer on PATH (https://github.com/nats-io/nats-server/releases), "
    "or name a running server in DONEGATE_NATS_URL.",
    ("--version",),
    oldest=(2, 12),
    in_debian=True,
)
HELM = Package(
    "kubernetes-helm",
    ">=3.14,<5",
    "Put Helm 3.14 or newer on PATH (https://helm.sh/docs/intro/install/).",
    ("version", "--short"),
    oldest=(3, 14),
    newest_major=4,
)
KUBECTL = Package(
    "kubernetes-client",
    "1.34.*",
    "Put kubectl 1.27 or newer on PATH (https://kubernetes.io/docs/tasks/tools/).",
    ("version", "--client"),
    oldest=(1, 27),
)
_NO_SANDBOX = "The sandbox needs it. Without the sandbox, donegate uses the cluster in KUBECONFIG."
KUBERNETES = Package("kubernetes-server", "1.34.*", _NO_SANDBOX)

PACKAGES = {
    "nats-server": NATS,
    "helm": HELM,
    "kubectl": KUBECTL,
    "etcd": Package("etcd", ">=3.4.16,<3.7", _NO_SANDBOX),
    "kube-apiserver": KUBERNETES,
    "kube-controller-manager": KUBERNETES,
    "kube-scheduler": KUBERNETES,
}


async def program(name: str) -> Path:
    """Returns the program's path, and fetches it if needed. Concurrent callers share one download."""
    package = PACKAGES[name]
    on_path = shutil.which(name) if package.version_arguments else None
    if on_path and await _is_usable(Path(on_path), package):
        return Path(on_path).absolute()
    # The versions are in the name, so that a release which asks for others fetches them.
    folder = cache() / f"{package.name}-{_digest(package.versions)}"
    if not (folder / "bin" / name).exists():
        try:
            await _install(name, package, folder)
        except OSError as error:
            raise Unavailable(f"Cannot keep {name} in {cache()}: {error}. Set XDG_CACHE_HOME.") from error
    return folder / "bin" / name


def cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "donegate"


async def _is_usable(path: Path, package: Package) -> bool:
    stat = path.stat()
    marker = cache() / "usable" / _digest(path.resolve(), stat.st_mtime_ns, stat.st_size, package)
    if marker.exists():
        return True
    if not await _has_right_version(path, package):
        return False
    # With a read-only cache, the next caller just checks the version again.
    with suppress(OSError):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return True


async def _has_right_version(path: Path, package: Package) -> bool:
    try:
        output = await output_of(path, *package.version_arguments, timeout=20)
    except Unavailable:
        return False
    found = re.search(r"v?(\d+)\.(\d+)\.\d+", output)
    if not found:
        return False
    major, minor = int(found[1]), int(found[2])
    return (major, minor) >= package.oldest and major <= package.newest_major


async def _install(name: str, package: Package, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    async with locked(folder.with_suffix(".lock")):
        if (folder / "bin" / name).exists():
            return
        # The rename makes the install atomic. A killed download may have left this folder behind.
        scratch = folder.with_suffix(".partial")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            prefix = await _fetch(name, package, scratch)
            shutil.rmtree(folder, ignore_errors=True)
            prefix.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


async def _fetch(name: str, package: Package, scratch: Path) -> Path:
    from donegate_local import conda_forge, debian

    try:
        return await conda_forge.fetch(package.name, package.versions, scratch)
    except Unavailable as error:
        failure, reasons = type(error), [error.message]
    if package.in_debian:
        try:
            prefix = await debian.fetch(package.name, scratch)
            if await _has_right_version(prefix / "bin" / name, package):
                return prefix
            reasons.append("Debian's build is too old, or does not run here")
        except Unavailable as error:
            reasons.append(error.message)
    raise failure("\n  ".join([f"Could not fetch {name}:", *reasons]) + f"\n{package.instructions}")


def _digest(*parts: object) -> str:
    return f"{zlib.crc32(repr(parts).encode()):08x}"
