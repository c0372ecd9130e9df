"""Installs a conda-forge package, with no conda on the machine."""

from pathlib import Path

import rattler
from rattler.exceptions import SolverError

from donegate.errors import Unavailable
from donegate_local.downloads import UnsupportedPlatform, progress

# kubernetes-server depends on the kubelet (40 MB), which the sandbox does not run.
UNUSED = {"kubernetes-node"}


async def fetch(name: str, versions: str, scratch: Path) -> Path:
    """Installs into `scratch` and returns the prefix. It can be moved: the programs embed no paths."""
    try:
        return await _install(name, versions, scratch)
    except SolverError as error:
        raise UnsupportedPlatform(f"conda-forge has no {name} {versions} for this system") from error
    except Exception as error:  # rattler's errors have no base class of their own
        raise Unavailable(f"conda-forge: {error}") from error


async def _install(name: str, versions: str, scratch: Path) -> Path:
    solution = await rattler.solve(
        ["conda-forge"],
        [f"{name} {versions}"],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = [record for record in solution if record.name.normalized not in UNUSED]
    version = next(record.version for record in records if record.name.normalized == name)
    megabytes = sum(record.size or 0 for record in records) / 1e6
    async with progress(f"{name} {version} from conda-forge ({megabytes:.0f} MB)"):
        await rattler.install(
            records, scratch / "prefix", cache_dir=scratch / "packages", show_progress=False
        )
    return scratch / "prefix"
