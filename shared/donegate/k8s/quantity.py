"""Parses Kubernetes quantities such as 500m, 1.5Gi and 1e3."""

import re
from decimal import Decimal

_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40}))(?:[eE]([+-]?\d{1,2})|([KMGTPE]i|[numkMGTPE]?))"
)


def quantity(value: object) -> Decimal | None:
    """Returns the exact amount, or None if the value is not a quantity."""
    found = _QUANTITY.fullmatch(str(value)) if isinstance(value, str | int | float) else None
    if not found:
        return None
    number, exponent, suffix = found.groups()
    if suffix in _BINARY:
        return Decimal(number) * (1 << _BINARY[suffix])
    return Decimal(number).scaleb(int(exponent) if exponent else _DECIMAL[suffix])
