"""Validates JSON from outside. An error names the field, and never quotes its value."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from donegate.errors import BadInput


def parse[Model: BaseModel](model: type[Model], data: bytes | str) -> Model:
    try:
        return model.model_validate_json(data)
    except ValidationError as error:
        raise BadInput(format_validation_errors(error)) from None


def build[Model: BaseModel](model: type[Model], fields: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise BadInput(format_validation_errors(error)) from None


def format_validation_errors(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))[:200] or 'the payload'}: "
        + problem["msg"].removeprefix("Value error, ")[:500]
        for problem in error.errors()[:10]
    )
