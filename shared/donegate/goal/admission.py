"""What the API server made of a write: the fields that admission changed, and its warnings."""

from typing import Any

from pydantic import Field

from donegate.core.objects import Data, Ref


class AdmittedField(Data):
    """A field that the API server stores with another value than was sent. Both values are masked."""

    field: str
    sent: Any = None
    stored: Any = None


class Admission(Data):
    """The API server's answer to a write, or to its dry-run."""

    ref: Ref
    changed: tuple[AdmittedField, ...] = ()
    left: tuple[str, ...] = Field((), description="Fields that the manifest lacks, and the write leaves")
    warnings: tuple[str, ...] = Field((), description="The Warning headers")
    release: Ref | None = Field(None, description="The Helm release that the object is part of")
    unused_values: dict[str, str] = Field(
        {}, description="For a release: values that its chart does not read, each with a similar key or ''"
    )

    @property
    def is_empty(self) -> bool:
        return not (self.changed or self.left or self.warnings or self.unused_values)
