"""Writes files that hold credentials."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Writes the file atomically, readable only by its owner."""
    content = text.encode()
    with suppress(OSError):
        if path.read_bytes() == content and stat.S_IMODE(path.stat().st_mode) == 0o600:
            return
    partial = Path(f"{path}.partial")
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            # Without this, a power cut after the rename can leave an empty file.
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None
