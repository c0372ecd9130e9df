"""Generates sample labels and addresses that represent all future peers.

Policies distinguish peers only by selectors and ipBlocks, so a few samples cover every case.
"""

from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from itertools import product
from math import prod

from donegate.checks.network_policies import Address
from donegate.core.objects import Obj
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

# Not a valid label value, so no selector can match it by name.
ANOTHER = "(another)"
_MAX_LABEL_SETS = 4096


class TooManyLabels(Exception):
    """The selectors have too many label combinations to try them all."""


def label_sets(required: Obj, others: Iterable[Obj] = ()) -> Iterator[Obj]:
    """Yields label sets that `required` selects: one for each case that `others` distinguish."""
    values: dict[str, dict[str | None, None]] = {}
    for selector in (required, *others):
        for key, mentioned in _mentions(FieldPath(selector)):
            values.setdefault(key, {None: None}).update(dict.fromkeys(mentioned))
    choices = [
        [value for value in (*options, ANOTHER) if selects(_about(required, key), _labels([key], [value]))]
        for key, options in values.items()
    ]
    if others and prod(map(len, choices)) > _MAX_LABEL_SETS:
        raise TooManyLabels
    return (_labels(values, chosen) for chosen in product(*choices))


def _labels(keys: Iterable[str], values: Iterable[str | None]) -> Obj:
    return {key: value for key, value in zip(keys, values, strict=True) if value is not None}


def _mentions(selector: FieldPath) -> Iterator[tuple[str, list[str]]]:
    yield from ((key, [value.text]) for key, value in selector["matchLabels"].entries())
    yield from ((item["key"].text, item["values"].texts) for item in selector["matchExpressions"])


def _about(selector: Obj, key: str) -> Obj:
    labels, expressions = selector.get("matchLabels") or {}, selector.get("matchExpressions") or ()
    return {
        "matchLabels": {key: labels[key]} if key in labels else {},
        "matchExpressions": [item for item in expressions if item.get("key") == key],
    }


def addresses(cidr: str, blocks: Iterable[FieldPath]) -> list[Address]:
    """Returns one address from each range into which the ipBlocks divide a network."""
    network = ip_network(cidr, strict=False)
    first, last = int(network[0]), int(network[-1])
    cuts = {first}
    for block in blocks:
        for text in (block["cidr"].text, *block["except"].texts):
            if (other := ip_network(text, strict=False)).version == network.version:
                cuts |= {int(other[0]), int(other[-1]) + 1}
    return [network[cut - first] for cut in sorted(cuts) if first <= cut <= last]
