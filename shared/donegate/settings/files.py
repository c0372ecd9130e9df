"""Finds and reads the settings files."""

import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from donegate.errors import BadInput
from donegate.settings.trust import LocalPath

FOLDER_FILE = Path("donegate.toml")
SYSTEM_FILE = Path("/etc/donegate/donegate.toml")


def user_file() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    # The XDG specification says to ignore a relative path, which would point into the working folder.
    if not folder.is_absolute():
        folder = Path.home() / ".config"
    return folder / "donegate" / "donegate.toml"


def trusted_files() -> list[Path]:
    """Returns the files that may hold any setting. Later files take precedence."""
    if named := os.environ.get("DONEGATE_CONFIG"):
        return [Path(named).expanduser()]
    return [path for path in (SYSTEM_FILE, user_file()) if path.is_file()]


def has_untrusted_folder_file() -> bool:
    return FOLDER_FILE.is_file() and not any(FOLDER_FILE.samefile(path) for path in trusted_files())


def read_file(path: Path, fields: Mapping[str, FieldInfo]) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInput(f"cannot read the settings file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path}: {error}") from None
    for name, value in values.items():
        if name not in fields:
            raise BadInput(f"{path}: {name} is not a setting{_suggestion(name, fields)}")
        if LocalPath in fields[name].metadata and isinstance(value, str):
            values[name] = _relative_to(path, value)
    return values


def _suggestion(name: str, fields: Mapping[str, FieldInfo]) -> str:
    nearest = get_close_matches(name.lower().removeprefix("donegate_"), fields, n=1, cutoff=0.8)
    return f"; did you mean {nearest[0]}?" if nearest else ""


def _relative_to(file: Path, value: str) -> str:
    """Resolves a path against the file's folder. Like KUBECONFIG, it may be a list of paths."""
    folder = file.absolute().parent
    return os.pathsep.join(str(folder / Path(path).expanduser()) for path in value.split(os.pathsep) if path)
