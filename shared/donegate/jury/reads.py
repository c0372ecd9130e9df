"""The reads that a reviewer may ask the grader for."""

from typing import Annotated, Literal

from pydantic import Field

from donegate.core.objects import Data
from donegate.criteria.check_types import Name, Port

MAX_READS = 6


class ReadObject(Data):
    read: Literal["object"]
    namespace: Name
    kind: Name
    name: Name | None = Field(None, description="Without one, the objects of that kind are listed")

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name or '*'}"


class ReadLogs(Data):
    read: Literal["logs"]
    namespace: Name
    kind: Name = Field(description="Pod, or a workload's kind")
    name: Name

    def __str__(self) -> str:
        return f"logs of {self.kind} {self.namespace}/{self.name}"


class ReadHttp(Data):
    read: Literal["http"]
    namespace: Name
    service: Name
    port: Port = Field(description="A port of the Service that speaks HTTP")
    path: str = Field(max_length=500, description="Starts with /, and has no query string")
    scheme: Literal["http", "https"] = "http"

    def __str__(self) -> str:
        return f"GET {self.path} on Service {self.namespace}/{self.service}:{self.port}"


Read = Annotated[ReadObject | ReadLogs | ReadHttp, Field(discriminator="read")]
