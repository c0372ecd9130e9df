"""The secret values that this process has seen, in each spelling in which they turn up in text."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from donegate.cluster.masking.names import is_literal
from donegate.objects import MASK

_HEAD = 6
_LONGEST = 16 << 10
# Words like these are everywhere, and hiding each use would both garble the text and give them away.
_COMMON = re.compile(
    r".{0,5}|[A-Za-z][a-z]{5,7}|\d{6,7}|prometheus|alertmanager|elasticsearch|postgresql|wordpress|production"
    r"|development|kubernetes|localhost|monitoring|administrator"
)
# Not after "secret" or "key", where Kubernetes puts names: secret "redis" not found.
_AFTER_A_HINT = re.compile(
    r"(?i)((?:pass(?:word|wd)?|token|\bauth|\bpin)\b(?: is)?[\"':= ]{1,6})([^\s\"',;]+)"
)

_distinctive: dict[str, set[str]] = {}
_common: set[str] = set()


def remember(value: str) -> None:
    """From now on, `mask_text` hides this value."""
    plain = value.strip()
    if len(plain) < 3 or (not is_literal(plain) and _COMMON.fullmatch(plain)):
        return
    if MASK in plain or plain in _distinctive.get(_head(plain), ()):
        return
    spellings = {b64encode(text.encode(errors="replace")).decode() for text in (value, plain)}
    if _COMMON.fullmatch(plain):
        _common.add(plain)
        spellings = {spelling for spelling in spellings if len(spelling) >= 8}
    else:
        spellings |= {plain, json.dumps(plain)[1:-1], quote(plain, safe="", errors="replace")}
        # A key or certificate is printed line by line.
        spellings.update(re.findall(r"(?m)^[\w+/=-]{20,}(?=\r?$)", plain))
    for spelling in spellings:
        if len(spelling) <= _LONGEST:
            _distinctive.setdefault(_head(spelling), set()).add(spelling)


def hide_known(text: str) -> str:
    found = [value for head in _heads_in(text) for value in tuple(_distinctive[head]) if value in text]
    for value in sorted(found, key=lambda value: (-len(value), value)):
        text = text.replace(value, MASK)
    if _common:
        text = _AFTER_A_HINT.sub(lambda hit: hit[1] + MASK if hit[2] in _common else hit[0], text)
    return text


def _head(value: str) -> str:
    """The start of a value's longest word, under which it is indexed."""
    word = max(value.split(), key=len)
    return word[:_HEAD] if len(word) >= _HEAD else ""


def _heads_in(text: str) -> list[str]:
    """Searches once for each value while they are few, and otherwise passes once over the distinct words."""
    if len(_distinctive) < 100:
        return [head for head in tuple(_distinctive) if head in text]
    words = " ".join({word for word in text.split() if len(word) >= _HEAD})
    heads = {words[at : at + _HEAD] for at in range(len(words))}
    return [head for head in heads | {""} if head in _distinctive]


@contextmanager
def masking_scope() -> Iterator[None]:
    """Marks the work on one goal or request."""
    yield
