"""A waiver: a person's decision that one rule's findings do not count."""

from typing import Annotated

from pydantic import Field, StringConstraints

from donegate.core.objects import Data
from donegate.criteria.check_types import Name

MAX_WAIVERS = 50_000
MAX_REASON = 500


class Waiver(Data):
    """Without `kind`, `namespace` and `name`, it covers every object. It also covers a workload's pods."""

    rule: Name = Field(description="A rule id, such as wired/service-port")
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_REASON)]
    kind: Name | None = Field(None, description="As in a manifest, such as Deployment")
    namespace: Name | None = None
    name: Name | None = None

    def covers(self, kind: str, namespace: str | None, name: str) -> bool:
        is_of_kind = self.kind is None or self.kind.lower() == kind.lower()
        return is_of_kind and self.namespace in (None, namespace) and self.name in (None, name)

    @property
    def summary(self) -> str:
        objects = f"every {self.kind or 'object'}"
        if self.name:
            objects = f"{self.kind or 'anything named'} {self.name}"
        where = f" in {self.namespace}" if self.namespace else ""
        return f"{self.rule} for {objects}{where}: {self.reason}"
