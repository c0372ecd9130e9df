"""Resolves unquoted YAML scalars as kubectl does, which is neither YAML 1.1 nor 1.2.

`on` and `n` are booleans, `0644` is octal and `1e3` a number, but `12:30` and dates stay text.
"""

import math
import re
from functools import lru_cache

Scalar = str | int | float | bool | None


def _spellings(*words: str) -> list[str]:
    return [spelling for word in words for spelling in (word, word.title(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "true", "on"), True),
    **dict.fromkeys(_spellings("n", "no", "false", "off"), False),
    **dict.fromkeys(_spellings("", "~", "null")),
    **dict.fromkeys([*_spellings(".inf", "+.inf", "-.inf"), ".nan", ".NaN", ".NAN"], math.inf),
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def resolve(text: str) -> Scalar:
    """Infinity stands for the numbers that JSON cannot carry."""
    if text in _WORDS:
        return _WORDS[text]
    return _number(text) if text[0] in "0123456789+-." else text


@lru_cache(maxsize=1024)
def _number(text: str) -> Scalar:
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if integer[1] else 0)
        if -(2**63) <= whole < 2**64:
            return whole
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # kubectl goes through JSON, where 1.0 becomes 1.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


def as_key(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
