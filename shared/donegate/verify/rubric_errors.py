"""Turns pydantic's errors for a rubric into a path in the file and a message."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from donegate.core.objects import Obj
from donegate.criteria.check_types import CHECK_MODELS
from donegate.verify.compile import Path


def format_errors(error: ValidationError, value: Obj, root: type[BaseModel]) -> Iterator[tuple[Path, str]]:
    # Evidence is a file or a target. Reporting that a target is not a file would be noise.
    problems = [p for p in error.errors(include_input=False) if "FileEvidence" not in p["loc"]]
    located = [(problem, *_locate(problem["loc"], value, root)) for problem in problems]
    # A misspelt field also leaves one missing, and a failed entry also makes its list too short.
    misspelt = {path[:-1] for problem, path, _ in located if problem["type"] == "extra_forbidden"}
    for problem, path, model in located:
        name = next((step for step in reversed(path) if isinstance(step, str)), "rubric")[:100]
        if problem["type"] == "extra_forbidden":
            names = [field.alias or key for key, field in model.model_fields.items()]
            yield path, f"{name} is not a field here{suggestion(name, names)}"
        elif problem["type"] in ("union_tag_invalid", "union_tag_not_found"):
            yield from _of_type(path, value)
        elif problem["type"] == "missing":
            if path not in misspelt:
                yield path, f"{problem['loc'][-1]} is missing"
        elif not (problem["type"] == "too_short" and len(located) > 1):
            yield path, f"{name}: {problem['msg'].removeprefix('Value error, ')}"


def _of_type(path: Path, value: Any) -> Iterator[tuple[Path, str]]:
    for step in path:
        value = value[step]
    if isinstance(value, dict) and "type" in value:
        name = value["type"]
        yield (*path, "type"), f"{name} is not a check type{suggestion(name, [*CHECK_MODELS])}"
    else:
        near = get_close_matches("type", list(value), 1) if isinstance(value, dict) else []
        hint = f"; is {near[0]} meant as type?" if near else f", one of {', '.join(CHECK_MODELS)}"
        yield (*path, *near), f"a check needs a type{hint}"


def _locate(location: Path, value: Any, model: type[BaseModel]) -> tuple[Path, type[BaseModel]]:
    """Returns the path in the file, without pydantic's union labels, and the model that contains it."""
    path: list[str | int] = []
    for position, step in enumerate(location):
        if path[-1:] == ["check"] and location[position - 1] == "check" and step in CHECK_MODELS:
            model = CHECK_MODELS[str(step)]
        elif isinstance(value, dict | list) and step in (
            value if isinstance(value, dict) else range(len(value))
        ):
            path.append(step)
            value = value[step]  # type: ignore[index]
            if position < len(location) - 1:
                fields = {field.alias or name: field.annotation for name, field in model.model_fields.items()}
                model = _model_in(fields.get(str(step))) or model
    return tuple(path), model


def _model_in(annotation: Any) -> type[BaseModel] | None:
    """Returns the first model in a type such as `tuple[Criterion, ...]` or `Peer | None`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def suggestion(name: object, names: list[str]) -> str:
    near = get_close_matches(str(name), names, 1, 0.5)
    if near:
        return f"; did you mean {near[0]}?"
    return f"; choose from {', '.join(names)}" if names else ""
