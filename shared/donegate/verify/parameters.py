"""Substitutes a rubric's ${NAME} parameters."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from donegate.core.objects import Obj
from donegate.core.yaml import Document, parse
from donegate.core.yaml_scalars import resolve
from donegate.errors import BadInput
from donegate.k8s.field_path import FieldPath
from donegate.verify.compile import Path
from donegate.verify.rubric_errors import suggestion

_PARAMETER = re.compile(r"(\$?)\$\{([A-Za-z_]\w*)\}")
# Keys of a rubric in which ${...} is plain text.
_VERBATIM = ("parameters", "invariants", "provenance")


def parameter_names(text: str) -> set[str]:
    """Returns the parameter names that a rubric file uses, except in comments and as $${NAME}."""
    rubrics = (FieldPath(document.value).mapping for document in parse(text, "the rubric"))
    return set(_names([value for rubric in rubrics for key, value in rubric.items() if key not in _VERBATIM]))


def _names(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from (name for escape, name in _PARAMETER.findall(value) if not escape)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _names(item)


class Parameters:
    """Substitutes values after parsing, so that they cannot change the rubric's structure."""

    def __init__(self, document: Document, source: str, given: Mapping[str, str]) -> None:
        self.document, self.source, self.given = document, source, given
        self.defaults = FieldPath(document.value)["parameters"].mapping
        self.values = {**self.defaults, **given}
        self.used: set[str] = set()

    def filled_in(self) -> Obj:
        # A generated rubric quotes audit rows, in which ${...} is not a parameter.
        if "provenance" in self.document.value and not self.values:
            return dict(self.document.value)
        value = {k: v if k in _VERBATIM else self.fill(v, (k,)) for k, v in self.document.value.items()}
        # A misspelt name would leave the default in force, and the previous version would pass.
        for name in self.given.keys() - self.used:
            raise BadInput(f"{self.source} has no ${{{name}}} to set{suggestion(name, sorted(self.used))}")
        return value

    def fill(self, value: Any, path: Path) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, str):
            return value
        filled = _PARAMETER.sub(lambda found: found[0][1:] if found[1] else self.text(found[2], path), value)
        whole = _PARAMETER.fullmatch(value)
        return self.typed(whole[2], filled) if whole and not whole[1] and "fields" in path else filled

    def text(self, name: str, path: Path) -> str:
        self.used.add(name)
        if (value := self.values.get(name)) is None or self.given.get(name) == "":
            line = self.document.line_of(path)
            hint = f"give --set {name}=VALUE, or write $${{{name}}} for the text itself"
            raise BadInput(f"{self.source}:{line}: ${{{name}}} has no value: {hint}")
        return str(value).lower() if isinstance(value, bool) else str(value)

    def typed(self, name: str, text: str) -> Any:
        """Converts a value in `fields` to a number or a boolean if the parameter's default is one."""
        return resolve(text) if isinstance(self.defaults.get(name), int | float) else text
