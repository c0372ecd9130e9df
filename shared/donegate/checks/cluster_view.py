"""The read-only view of the cluster that checks get. Checks do no I/O themselves."""

from collections.abc import Callable, Iterable
from typing import Protocol

from donegate.core.objects import Obj


class Unreadable(Exception):
    """A read failed, so the criterion is unknown. The message names any missing RBAC rule."""


class Denied(Unreadable):
    """RBAC forbids the read."""


class NotRecorded(Unreadable):
    """The dump has no objects of this kind. They may exist, but were not saved."""


class NoSuchKind(Exception):
    """The cluster does not serve this kind."""


class NotReadYet(BaseException):
    """Interrupts a check that needs data that is not cached yet. Only `gather` catches it."""


class ClusterView(Protocol):
    """The cluster at one moment.

    A read of uncached data interrupts the check, which runs again when the data has arrived.
    So the grader reads only what checks ask for. A check catches only Unreadable and NoSuchKind.
    """

    def get(self, kind: str, namespace: str | None, name: str, api_version: str | None = None) -> Obj | None:
        """Returns one object. `kind` is as for kubectl. Cluster-scoped kinds ignore the namespace."""

    def find(
        self, kind: str, namespace: str | None, selector: Obj | None = None, api_version: str | None = None
    ) -> list[Obj]:
        """Lists objects by LabelSelector, in all namespaces if none is given. Secrets cannot be listed."""


def gather[Item, Answer](items: Iterable[Item], ask: Callable[[Item], Answer]) -> list[Answer]:
    """Calls `ask` for every item before it lets an interruption through, so the reads run concurrently."""
    answers, interrupted = [], False
    for item in items:
        try:
            answers.append(ask(item))
        except NotReadYet:
            interrupted = True
    if interrupted:
        raise NotReadYet
    return answers
