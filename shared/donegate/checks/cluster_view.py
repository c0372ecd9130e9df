"""What a check may know, and what it may answer. Checks are pure: all reading is done for them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from donegate.core.objects import Obj
from donegate.criteria.outcomes import Finding


class Unreadable(Exception):
    """The cluster would not tell, so the criterion is unknown. The message names any missing RBAC rule."""


class NotRecorded(Unreadable):
    """A dump holds nothing of this kind, which may only mean that nobody saved it."""


class NoSuchKind(Exception):
    """The cluster does not serve this kind."""


class NotReadYet(BaseException):
    """Interrupts a check that asked for something new. No check catches it, except through `each`."""


class ClusterView(Protocol):
    """The cluster at one moment.

    Asking for something not yet read interrupts the check, which runs again once it has been.
    So the grader reads just what checks ask for, and a check catches only Unreadable and NoSuchKind.
    """

    @property
    def now(self) -> datetime: ...

    def get(self, kind: str, namespace: str | None, name: str, api_version: str | None = None) -> Obj | None:
        """`kind` is anything that kubectl accepts. The namespace is ignored for cluster-wide kinds."""

    def find(
        self, kind: str, namespace: str | None, selector: Obj | None = None, api_version: str | None = None
    ) -> list[Obj]:
        """`selector` is a LabelSelector. No namespace means all of them. Secrets cannot be searched."""


@dataclass(frozen=True)
class CheckResult:
    """`waiting` may mend itself, `broken` will not, and both are a failure if they last."""

    state: Literal["ok", "waiting", "broken", "unknown"]
    reason: str
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    # Set where the mere passing of time changes the answer.
    look_again_at: datetime | None = None
    # Broken, unless a deployment tool has yet to apply its change.
    may_arrive: bool = False


def each[Item, Answer](items: Iterable[Item], ask: Callable[[Item], Answer]) -> list[Answer]:
    """Asks about every item before any interruption, so that a thousand reads are made side by side."""
    answers, interrupted = [], False
    for item in items:
        try:
            answers.append(ask(item))
        except NotReadYet:
            interrupted = True
    if interrupted:
        raise NotReadYet
    return answers
