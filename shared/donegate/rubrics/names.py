"""Escapes agent and action names for NATS subjects, keys and file names."""

import re
from hashlib import sha256

_LONGEST = 100
# "__" separates agent from action in a file name, so only a single, inner "_" is kept.
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]|^_|_\Z|_(?=_)")


def token(name: str) -> str:
    """Escape a name. Ordinary names are unchanged, and different names never share a token."""
    escaped = _UNSAFE.sub(lambda match: "".join(f"={byte:02X}" for byte in match[0].encode()), name)
    if len(escaped) > _LONGEST:
        return f"{escaped[:60]}=={digest(name)}"
    return escaped or "="


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]


def file_name(agent: str, action: str) -> str:
    return f"{token(agent)}__{token(action)}.json"
