"""Reads the user's repository on their machine, so that remote services can search it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from donegate.core.masking.files import is_credential_file, mask_file
from donegate.core.masking.known import masking_scope
from donegate.errors import BadInput

MAX_BYTES = 64 << 20
MAX_FILE_BYTES = 2 << 20
MAX_FILES = 50_000

_CREDENTIALS = re.compile(
    r"(?i)\.env(\..*|rc)?|.*\.(env|pem|key|p12|pfx|jks|keystore|kubeconfig|tfvars|tfstate(\.backup)?)|kubeconfig"
    r"|id_(rsa|dsa|ecdsa|ed25519).*|\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|credentials(\.json)?"
)
_PRIVATE_FOLDERS = {".git", ".ssh", ".kube", ".aws", ".gnupg", ".docker", ".terraform"}
_GENERATED_FOLDERS = {"node_modules", ".venv", "__pycache__"}


def snapshot_workspace(folder: str | Path) -> dict[str, str]:
    """Return each file's masked text by relative path.

    Leaves out what git ignores, binaries, credential files and symlinks that point outside.
    """
    root = Path(folder).expanduser().resolve()
    if not root.is_dir():
        raise BadInput(f"The workspace {folder} is not a folder")
    texts, total = {}, 0
    for name in _git_files(root) or _walk(root):
        if (text := _read(root, name)) is None:
            continue
        texts[name] = text
        total += len(text)
        if total > MAX_BYTES or len(texts) > MAX_FILES:
            limit = f"{MAX_BYTES >> 20} MB or {MAX_FILES:,} files"
            raise BadInput(f"The workspace {folder} is over the limit of {limit}. Name a smaller folder.")
    return {name: _masked(name, texts[name]) for name in sorted(texts)}


def without_credential_files(workspace: Mapping[str, str]) -> dict[str, str]:
    """Remove credential files from a workspace that did not come from `snapshot_workspace`."""
    return {
        name: text
        for name, text in workspace.items()
        if not _is_private(Path(name)) and not is_credential_file(name, text)
    }


def _masked(name: str, text: str) -> str:
    # A scope for each file, so that the order of the files changes nothing.
    with masking_scope():
        return mask_file(name, text)


def _git_files(root: Path) -> Iterator[str] | None:
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    if not shutil.which("git"):
        raise BadInput(f"The workspace {root} is a repository, and git is needed to honour its .gitignore")
    # A repository's own configuration could name a program for git to run as its file monitor.
    command = [
        "git",
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]
    listing = subprocess.run(command, cwd=root, capture_output=True, check=False)
    if listing.returncode:
        raise BadInput(
            f"git cannot list the workspace {root}: {listing.stderr.decode(errors='replace').strip()}"
        )
    return (name.decode(errors="replace") for name in listing.stdout.split(b"\0") if name)


def _walk(root: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(root):
        folders[:] = set(folders) - _PRIVATE_FOLDERS - _GENERATED_FOLDERS
        yield from (Path(parent, name).relative_to(root).as_posix() for name in names)


def _read(root: Path, name: str) -> str | None:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root) or not path.is_file() or not name.isprintable():
        return None
    if _is_private(Path(name)) or _is_private(path.relative_to(root)):
        return None
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        return f"[Left out: {size:,} bytes is over the limit of {MAX_FILE_BYTES >> 20} MB for one file]"
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        return f"[Left out: {error.strerror}]"
    return None if "\0" in text or is_credential_file(name, text) else text


def _is_private(path: Path) -> bool:
    return bool(_CREDENTIALS.fullmatch(path.name) or _PRIVATE_FOLDERS.intersection(path.parts))
