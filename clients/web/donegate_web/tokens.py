"""Loads the viewer and approver tokens. One that is not set is generated, and saved for the next start."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from pydantic import SecretStr

from donegate.errors import BadInput
from donegate.settings import Settings

Role = Literal["viewer", "approver"]


@dataclass(frozen=True)
class Tokens:
    approver: str = field(repr=False)
    viewer: str = field(repr=False)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        tokens = cls(
            _token("approver", settings.web_approver_token, settings.home),
            _token("viewer", settings.web_viewer_token, settings.home),
        )
        if tokens.approver == tokens.viewer:
            raise BadInput("the dashboard's viewer token is the same as its approver token")
        return tokens

    def role_of(self, token: str) -> Role | None:
        if secrets.compare_digest(token.encode(), self.approver.encode()):
            return "approver"
        return "viewer" if secrets.compare_digest(token.encode(), self.viewer.encode()) else None


def _token(role: Role, given: SecretStr | None, home: Path) -> str:
    setting, path = f"DONEGATE_WEB_{role.upper()}_TOKEN", home / f"web-{role}.token"
    try:
        token = (given.get_secret_value() if given else _read_or_create(path)).strip()
    except OSError as error:
        raise BadInput(f"cannot save a token in {path} ({error.strerror}): set {setting}") from None
    if not re.fullmatch(r"[!-~]{16,512}", token):
        raise BadInput(f"{setting if given else path}: a token is 16 to 512 ASCII characters, with no spaces")
    return token


def _read_or_create(path: Path) -> str:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The file is private from the start. If two dashboards start together, the first os.link wins.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
            print(secrets.token_urlsafe(24), file=file, flush=True)
            os.link(file.name, path)
    return path.read_text(encoding="utf-8-sig", errors="replace")
