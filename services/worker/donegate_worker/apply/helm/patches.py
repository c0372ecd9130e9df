"""Builds the patches that Helm sends with client-side apply, which Helm 3 always uses."""

from typing import Any

from donegate.core.objects import Obj, dig

_MERGE_KEY = "x-kubernetes-patch-merge-key"
_STRATEGY = "x-kubernetes-patch-strategy"


def strategic_patch(old: Obj, new: Obj, live: Any, schema: Obj) -> Obj:
    """For built-in kinds: sets what the new manifest has, and removes what only the old one had."""
    patch: Obj = dict.fromkeys(old.keys() - new.keys())
    for name, value in new.items():
        field = dig(schema, "properties", name) or dig(schema, "additionalProperties", default={})
        earlier, current = old.get(name), dig(live, name)
        if isinstance(value, dict) and isinstance(earlier, dict):
            patch[name] = _mapping_patch(earlier, value, current, field, field)
        elif not (
            isinstance(value, list)
            and isinstance(earlier, list)
            and "merge" in dig(field, _STRATEGY, default="")
        ):
            patch[name] = value
        # Sent whole, a list with one port on two protocols would be merged into nonsense.
        elif value != earlier or not _is_part_of(value, current):
            patch |= _list_patch(name, earlier, value, current or [], field)
    return patch


def merge_patch(old: Obj, new: Obj) -> Obj:
    """For custom resources: only what differs between the manifests, whatever the live object has."""
    patch: Obj = dict.fromkeys(old.keys() - new.keys())
    for name, value in new.items():
        if value == old.get(name):
            continue
        both_mappings = isinstance(value, dict) and isinstance(old.get(name), dict)
        patch[name] = merge_patch(old[name], value) if both_mappings else value
    return patch


def _mapping_patch(old: Obj, new: Obj, live: Any, schema: Obj, field: Obj) -> Obj:
    patch = strategic_patch(old, new, live, schema)
    if new and "retainKeys" in dig(field, _STRATEGY, default=""):
        patch["$retainKeys"] = sorted(name for name, value in new.items() if value is not None)
    return patch


def _list_patch(name: str, old: list[Any], new: list[Any], live: list[Any], field: Obj) -> Obj:
    key = field.get(_MERGE_KEY)
    if key is None:
        removed = [item for item in old if item not in new]
        return {name: new} | ({f"$deleteFromPrimitiveList/{name}": removed} if removed else {})
    earlier = {dig(item, key): item for item in old}
    current = {dig(item, key): item for item in live}
    wanted = [dig(item, key) for item in new]
    items = [
        _mapping_patch(earlier[dig(item, key)], item, current.get(dig(item, key)), field["items"], field)
        if dig(item, key) in earlier
        else item
        for item in new
    ]
    deletions = [{key: value, "$patch": "delete"} for value in earlier if value not in wanted]
    order = {f"$setElementOrder/{name}": [{key: value} for value in wanted]} if wanted else {}
    return {name: items + deletions} | order


def _is_part_of(wanted: Any, live: Any) -> bool:
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(_is_part_of(value, live.get(name)) for name, value in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(wanted) == len(live) and all(map(_is_part_of, wanted, live, strict=True))
    return bool(wanted == live)
