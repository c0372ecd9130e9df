"""Unpacks one program from Debian testing, without root and without changing the machine's apt state."""

import re
import shutil
from pathlib import Path

from donegate_local.downloads import UnsupportedPlatform, progress
from donegate_local.processes import output_of

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

# The machine's proxy settings still apply. Its hooks do not, because they clean the system's own folders.
APT_CONFIG = """
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
APT::Update::Error-Mode "any";
APT::Get::AllowUnauthenticated "false";
Acquire::AllowInsecureRepositories "false";
"""


async def fetch(name: str, scratch: Path) -> Path:
    """Returns a prefix in `scratch` that holds bin/NAME. apt verifies the signature and the digests."""
    if not (shutil.which("apt-get") and KEYRING.exists()):
        raise UnsupportedPlatform("Debian's package needs apt and debian-archive-keyring")
    async with progress(f"{name} from Debian testing"):
        apt = _private_apt(scratch, await _mirror())
        await output_of(*apt, "update", timeout=600)
        await output_of(*apt, "download", name, cwd=scratch, timeout=600)
        await output_of("dpkg-deb", "-x", next(scratch.glob("*.deb")), scratch / "unpacked", timeout=120)
    binaries = scratch / "debian" / "bin"
    binaries.mkdir(parents=True)
    for path in scratch.glob(f"unpacked/usr/*bin/{name}"):
        path.rename(binaries / name)
    return binaries.parent


async def _mirror() -> str:
    """Returns the mirror that this machine already uses, which may be the only one that it can reach."""
    sources = await output_of(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(COMPONENT)", timeout=60
    )
    found = re.search(r"^(\S+/debian)/? main$", sources, re.MULTILINE)
    return found[1] if found else "http://deb.debian.org/debian"


def _private_apt(scratch: Path, mirror: str) -> list[str]:
    for folder in ("lists/partial", "cache", "none"):
        (scratch / folder).mkdir(parents=True)
    (scratch / "apt.conf").write_text(APT_CONFIG)
    (scratch / "sources.list").write_text(
        f"deb [signed-by={KEYRING} target=Packages] {mirror} testing main\n"
    )
    places = {
        "Dir::Etc::sourcelist": "sources.list",
        "Dir::Etc::sourceparts": "none",
        "Dir::Etc::preferencesparts": "none",
        "Dir::State::lists": "lists",
        "Dir::Cache": "cache",
    }
    options = [f"-o{option}={scratch / place}" for option, place in places.items()]
    return ["apt-get", "-qq", "-c", str(scratch / "apt.conf"), *options]
