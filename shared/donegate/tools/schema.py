"""The `schema` tool: shows a kind's fields, as `kubectl explain` does."""

from pydantic import Field

from donegate.cluster.reader import Reader
from donegate.core.objects import Obj
from donegate.errors import BadInput
from donegate.tools.results import Arguments, paged, shortened


class Schema(Arguments):
    kind: str
    path: str = Field("", description="spec.template")


async def schema(reader: Reader, request: Schema) -> str:
    kind = await reader.kind(request.kind)
    node = await reader.schema(kind)
    for step in filter(None, request.path.replace("[]", "").split(".")):
        fields = _element(node).get("properties", {})
        if step not in fields:
            raise BadInput(f"{kind.kind} has no field {step} there. It has: {', '.join(fields) or 'none'}")
        node = fields[step]
    lines = [f"{kind.api_version} {kind.kind} {request.path} {_type(node)}", node.get("description", "")]
    for name, field in _element(node).get("properties", {}).items():
        required = " required" if name in _element(node).get("required", []) else ""
        summary = " ".join(field.get("description", "").split()).split(". ")[0]
        lines.append(f"{name} {_type(field)}{required}: {shortened(summary, 200)}")
    return paged("\n".join(lines), request.page)


def _element(node: Obj) -> Obj:
    inner = node.get("items") or node.get("additionalProperties")
    return _element(inner) if isinstance(inner, dict) else node


def _type(node: Obj) -> str:
    if "items" in node:
        return f"[{_type(node['items'])}]"
    choices = node.get("enum") or [
        option.get("type") for option in node.get("oneOf") or node.get("anyOf", [])
    ]
    return "|".join(map(str, filter(None, choices))) or str(node.get("type", "any"))
