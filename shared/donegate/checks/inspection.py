"""Collects all that is wrong with one object, so that one report is enough to repair it."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Literal

from donegate.checks.cluster_view import CheckResult, ClusterView, NoSuchKind, NotRecorded, Unreadable
from donegate.checks.results import MAX_FINDINGS
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.outcomes import Finding
from donegate.k8s.field_path import FieldPath

_MAX_LISTED = 6
# Looking for a near miss is a courtesy, and must stay cheap in a large namespace.
MAX_COMPARED = 100


class Inspection:
    def __init__(self, obj: Obj, world: ClusterView) -> None:
        self.world = world
        self.root = FieldPath(obj)
        self.spec = self.root["spec"]
        self.ref = Ref.of(obj)
        self.namespace = self.ref.namespace
        self.faults: list[Finding] = []
        self.pending: list[Finding] = []
        self.unknowns: list[str] = []
        self.notes: list[str] = []

    def fault(self, at: FieldPath, wanted: str, found: str, *, may_mend: bool = False) -> None:
        finding = Finding(object=str(self.ref), field=at.path, wanted=wanted, found=found)
        (self.pending if may_mend else self.faults).append(finding)

    def need(
        self, name: FieldPath, kind: str, namespace: str | None = None, *, may_mend: bool = False
    ) -> Obj | None:
        """The object that a field names, if it names one. `kind` is `Kind` or `Kind.group`."""
        if not name.text:
            return None
        namespace = namespace or self.namespace
        wanted = f"{kind.partition('.')[0]} {name.text}"
        wanted += f" in namespace {namespace}" if namespace != self.namespace else ""
        try:
            found = self.world.get(kind, namespace, name.text, _core_version(kind))
        except Unreadable as error:
            self.unknowns.append(str(error))
            return None
        except NoSuchKind:
            self.fault(name, wanted, f"that the cluster has no kind {kind}")
            return None
        if found is None:
            missing = "that it does not exist" + suggest(name.text, self._names(kind, namespace))
            self.fault(name, wanted, missing, may_mend=may_mend)
        return found

    def find(self, kind: str, namespace: str | None, selector: Obj | None = None) -> list[Obj]:
        """Nothing, where the kind is not installed."""
        try:
            return self.world.find(kind, namespace, selector, _core_version(kind))
        except NoSuchKind:
            return []

    def installed(self, kind: str, namespace: str | None) -> list[Obj]:
        """For what a cluster may well have none of, and a dump too."""
        try:
            return self.find(kind, namespace)
        except NotRecorded:
            return []

    def _names(self, kind: str, namespace: str | None) -> list[str]:
        try:
            others = [] if kind == "Secret" else self.find(kind, namespace)
        except Unreadable:
            return []
        return [name_of(other) for other in others[:MAX_COMPARED]]

    def judgement(self, all_is_well: str) -> CheckResult:
        notes = tuple(dict.fromkeys(self.notes))[:MAX_FINDINGS]
        if findings := self.faults + self.pending:
            first = findings[0]
            more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
            reason = f"{first.object}: {first.field} needs {first.wanted}; found {first.found}{more}"
            state: Literal["broken", "waiting"] = "broken" if self.faults else "waiting"
            return CheckResult(state, reason, tuple(findings[:MAX_FINDINGS]), notes, may_arrive=True)
        if self.unknowns:
            return CheckResult("unknown", "; ".join(islice(dict.fromkeys(self.unknowns), 3)), notes=notes)
        return CheckResult("ok", all_is_well, notes=notes)


def _core_version(kind: str) -> str | None:
    return None if "." in kind else "v1"


def name_of(obj: Obj) -> str:
    return str(obj["metadata"]["name"])


def labels_of(obj: Obj) -> Obj:
    return FieldPath(dig(obj, "metadata", "labels")).mapping


def suggest(wanted: str, names: Iterable[str]) -> str:
    close = get_close_matches(wanted, list(islice(names, MAX_COMPARED)), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def only(things: Iterable[object], none: str = "none") -> str:
    """What was there instead: `only a, b`."""
    names = list(dict.fromkeys(map(str, things)))
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return f"only {', '.join(names[:_MAX_LISTED])}{more}" if names else none
