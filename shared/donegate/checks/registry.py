"""Finds the implementation of each check type: `CHECK` in the module `checks.types.<type>`."""

from importlib import import_module
from typing import Any

from donegate.checks.check_type import CheckType
from donegate.criteria.check_types import CHECK_MODELS

CHECK_TYPES: dict[str, CheckType[Any]] = {
    name: import_module(f"donegate.checks.types.{name}").CHECK for name in CHECK_MODELS
}
