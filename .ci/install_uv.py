"""Installs uv from PyPI into the given folder, with only the standard library and no root."""

import hashlib
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from urllib.request import urlopen

UV = "uv==0.14.1"
PIP_WHEEL = (
    "https://files.pythonhosted.org/packages/81/58/"
    "267b69da183283de67d6f1567dca30b7725f556a5a96451a096e426097e4/pip-26.3.1-py3-none-any.whl"
)
PIP_SHA256 = "5a08f47025d7d2502ca1434017098ba9ad26ab253cbfde8065aa4accc0d22afb"


def pip(scratch: Path) -> list[str]:
    """Debian's Python comes without pip or ensurepip, but pip runs straight from its wheel."""
    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    try:
        with urlopen(PIP_WHEEL, timeout=60) as response:
            wheel = response.read()
    except OSError as error:
        sys.exit(f"Cannot fetch pip from PyPI: {error}. Put uv on PATH: https://docs.astral.sh/uv/")
    if hashlib.sha256(wheel).hexdigest() != PIP_SHA256:
        sys.exit(f"{PIP_WHEEL} does not have the expected digest")
    (scratch / "pip.whl").write_bytes(wheel)
    return [sys.executable, str(scratch / "pip.whl" / "pip")]


if __name__ == "__main__":
    target = sys.argv[1]
    print(f"Installing {UV} into {target}", file=sys.stderr, flush=True)
    options = ["--upgrade", "--no-user", "--only-binary=:all:", "--disable-pip-version-check"]
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(subprocess.call([*pip(Path(scratch)), "install", *options, "--target", target, UV]))
