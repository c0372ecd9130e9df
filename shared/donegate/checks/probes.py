"""What a check can ask besides objects. Equal questions share one answer."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from donegate.core.objects import Obj


class Probe[Reply]:
    def is_final(self, reply: object) -> bool:
        """Whether there is no need to ask again."""
        return False


class Resource(NamedTuple):
    api_version: str
    kind: str
    plural: str
    namespaced: bool

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]


@dataclass(frozen=True)
class KindProbe(Probe[Resource]):
    name: str
    api_version: str | None = None


@dataclass(frozen=True)
class HelmRevisionsProbe(Probe[list[Obj]]):
    namespace: str
    release: str


class LogSearch(NamedTuple):
    # For each of contains, pattern and lacks that was seen, the line that has it.
    seen: dict[str, str]
    last_lines: str
    # Those of the three that were not seen, and that a masked value could hold.
    maybe_hidden: frozenset[str] = frozenset()


@dataclass(frozen=True)
class LogProbe(Probe[LogSearch]):
    namespace: str
    pod: str
    container: str
    # Names one run of the container, so that an earlier run's answer is never reused.
    run: str
    contains: str | None
    pattern: str | None
    lacks: str | None
    since: float | None


@dataclass(frozen=True)
class HttpProbe(Probe[tuple[int, str]]):
    namespace: str
    service: str
    port: int | str | None
    path: str
    params: tuple[tuple[str, str], ...] = ()
    scheme: str = "http"
    # Names the pods behind the Service, so that their predecessors' answer is never reused.
    pods: frozenset[str] = frozenset()
    # The names of the pods whose Secrets the answer could quote.
    pod_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class PortProbe(Probe[bool | None]):
    """Whether a pod that the Service proxy picks refuses a connection to `target`, if it was reached."""

    namespace: str
    service: str
    port: int
    target: int
    pods: frozenset[str]
    tries: int = 1

    def is_final(self, reply: object) -> bool:
        """A database logs every stray connection, and may ban its source."""
        return reply is False


@dataclass(frozen=True)
class UrlProbe(Probe[tuple[int, str]]):
    url: str
    params: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class AccessReviewProbe(Probe[bool]):
    user: str | None
    groups: tuple[str, ...]
    verb: str
    group: str
    resource: str
    subresource: str | None
    namespace: str | None
    name: str | None


class CelProbe(NamedTuple):
    """What CEL made of an expression. An `error` is the object's fault, `unknown` is not."""

    answer: Literal["true", "false", "error", "unknown"]
    detail: str = ""
