"""Adds the secret values in objects and files to the current scope, for `mask_text` to hide."""

from collections.abc import Iterator
from typing import Any

from donegate.core.masking.known import KnownSecrets, known_secrets
from donegate.core.masking.objects import Masker
from donegate.core.objects import Obj, dig


def learn_and_mask(obj: Obj, known: KnownSecrets | None = None) -> Obj:
    """Returns what `mask` returns."""
    known = known or known_secrets()
    masked: Obj = Masker(known.add, known.add_public).hide(obj)
    return masked


def learn(obj: Obj, known: KnownSecrets | None = None) -> None:
    learn_and_mask(obj, known)


def secrets_used_by(obj: Obj) -> set[str]:
    """The names of the Secrets that a pod, a workload or a custom resource refers to."""
    return set(_secret_names(obj.get("spec")))


def _secret_names(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _secret_names(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            is_reference = key == "secret" or key.lower().endswith(("secretref", "secretkeyref"))
            name = item if key == "secretName" else is_reference and dig(item, "name")
            if name and isinstance(name, str):
                yield name
            else:
                yield from _secret_names(item)
