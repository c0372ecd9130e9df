"""Stand-ins for what is not there yet. Policies tell ends apart only by their selectors and blocks,
so a few stand-ins, made from those, speak for every pod, namespace and address that may come.
"""

from collections.abc import Iterable, Iterator
from ipaddress import ip_network
from itertools import product
from math import prod

from donegate.checks.network_policies import Address
from donegate.core.objects import Obj
from donegate.k8s.field_path import FieldPath
from donegate.k8s.selectors import selects

# No selector can name this, since it is not a valid label value.
ANOTHER = "(another)"
_MAX_LABEL_SETS = 4096


class TooManyLabels(Exception):
    """The selectors tell too many kinds of pod apart to try each."""


def label_sets(required: Obj, others: Iterable[Obj] = ()) -> Iterator[Obj]:
    """Labels that `required` selects: one set for each way in which `others` may see them, fewest first."""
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
    yield from ((each["key"].text, each["values"].texts) for each in selector["matchExpressions"])


def _about(selector: Obj, key: str) -> Obj:
    labels, expressions = selector.get("matchLabels") or {}, selector.get("matchExpressions") or ()
    return {
        "matchLabels": {key: labels[key]} if key in labels else {},
        "matchExpressions": [each for each in expressions if each.get("key") == key],
    }


def addresses(cidr: str, blocks: Iterable[FieldPath]) -> list[Address]:
    """One address from each stretch into which the blocks cut a network."""
    network = ip_network(cidr, strict=False)
    first, last = int(network[0]), int(network[-1])
    cuts = {first}
    for block in blocks:
        for text in (block["cidr"].text, *block["except"].texts):
            if (other := ip_network(text, strict=False)).version == network.version:
                cuts |= {int(other[0]), int(other[-1]) + 1}
    return [network[cut - first] for cut in sorted(cuts) if first <= cut <= last]
