"""Annotations that say what a settings file may do with a setting.

The working folder may be a stranger's repository, so its `donegate.toml` can set only the settings that
are annotated with an `InFolder`. A new setting is refused there until someone decides otherwise. Never
annotate one that names a server, a model, a file or a person.
"""

from enum import Enum

from pydantic.fields import FieldInfo


class InFolder(Enum):
    """The values that the working folder's file may set. It can tighten a limit, but not loosen one."""

    ANY = "any value"
    HIGHER = "only higher"
    LOWER = "only lower"


class LocalPath:
    """Marks a path. In a settings file it is relative to that file, never to the working folder."""


def folder_rule(field: FieldInfo) -> InFolder | None:
    return next((item for item in field.metadata if isinstance(item, InFolder)), None)
