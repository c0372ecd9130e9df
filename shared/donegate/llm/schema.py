"""Builds compact JSON Schemas, in the subset that every provider accepts."""

import json
import re
from collections import Counter
from functools import lru_cache

from pydantic import BaseModel

from donegate.core.objects import Obj

_KEPT = ("type", "description", "enum", "required", "pattern", "minimum", "maximum", "minItems", "$ref")


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@lru_cache(maxsize=256)
def schema_text(model: type[BaseModel]) -> str:
    """Return the schema as text. A cached dict would be unsafe: litellm edits schemas in place."""
    full = model.model_json_schema()
    definitions = full.pop("$defs", {})
    uses = Counter(re.findall(r'"\$ref":"#/\$defs/([^"]+)"', compact_json([full, definitions])))
    inlined = {f"#/$defs/{name}": body for name, body in definitions.items() if uses[name] == 1}
    shared = {name: _minimal(body, inlined) for name, body in definitions.items() if uses[name] > 1}
    schema = {"type": "object", "properties": {}} | _minimal(full, inlined)
    schema.pop("description", None)
    return compact_json(schema | ({"$defs": shared} if shared else {}))


def _minimal(node: Obj, inlined: dict[str, Obj]) -> Obj:
    if node.get("$ref") in inlined:
        return _minimal(inlined[node["$ref"]] | _without(node, "$ref"), inlined)
    choices = [choice for choice in _choices(node) if choice.get("type") != "null"]
    if len(choices) == 1:
        return _minimal(choices[0] | _without(node, "anyOf", "oneOf", "type"), inlined)
    result = {key: node[key] for key in _KEPT if key in node}
    if choices:
        result = _without(result, "type") | {"anyOf": [_minimal(choice, inlined) for choice in choices]}
    if "const" in node:
        result["enum"] = [node["const"]]
    elif node.get("default"):
        result["default"] = node["default"]
    if result.get("type") == "array":
        result["items"] = _minimal(node.get("items", {}), inlined)
    if isinstance(node.get("additionalProperties"), dict):
        result["additionalProperties"] = _minimal(node["additionalProperties"], inlined)
    if properties := node.get("properties"):
        result["properties"] = {name: _minimal(child, inlined) for name, child in properties.items()}
        # A union's tag has a default in Python, but a model must spell it out.
        if tags := [name for name, child in properties.items() if "const" in child]:
            result["required"] = list(dict.fromkeys([*tags, *node.get("required", ())]))
    return result


def _choices(node: Obj) -> list[Obj]:
    if isinstance(node.get("type"), list):
        return [{"type": name} for name in node["type"]]
    return [*node.get("anyOf", ()), *node.get("oneOf", ())]


def _without(node: Obj, *keys: str) -> Obj:
    return {key: value for key, value in node.items() if key not in keys}
