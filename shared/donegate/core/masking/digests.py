"""Replaces an object's secret values with keyed digests, so that they can be compared but not read."""

import hmac
from typing import Any

from donegate.core.masking.objects import mask
from donegate.core.objects import MASK, Obj

_PREFIX = "hmac-sha256:"


def with_digests(obj: Obj, key: str) -> Obj:
    """Returns a copy with a digest for each value that `mask` hides, in whole or in part."""
    if obj.get("kind") == "Secret" and isinstance(data := obj.get("data"), dict):
        # The API server ignores line breaks in base64.
        obj = obj | {"data": {name: value and "".join(str(value).split()) for name, value in data.items()}}
    digested: Obj = _digested(obj, mask(obj), key)
    return digested


def is_digest(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(_PREFIX)


def _digested(real: Any, masked: Any, key: str) -> Any:
    if isinstance(real, dict) and isinstance(masked, dict):
        return {name: _digested(real.get(name), item, key) for name, item in masked.items()}
    if isinstance(real, list) and isinstance(masked, list):
        return [_digested(one, item, key) for one, item in zip(real, masked, strict=True)]
    if real == masked or MASK in str(real):
        return masked
    return _PREFIX + hmac.digest(key.encode(), str(real).encode(), "sha256").hex()
