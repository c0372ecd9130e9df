"""Collects every problem with one object, so that one report is enough to fix it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice

from donegate.checks.cluster_view import ClusterView, NoSuchKind, NotRecorded, Unreadable
from donegate.checks.results import (
    MAX_FINDINGS,
    CheckResult,
    all_of,
    as_warning,
    hiding,
    missing_root,
    with_root,
)
from donegate.core.objects import Obj, Ref, dig
from donegate.criteria.outcomes import Finding
from donegate.k8s.field_path import FieldPath

_MAX_LISTED = 6
# Limits the search for "did you mean", which must stay cheap in a large namespace.
MAX_COMPARED = 100


class Scan:
    def __init__(self, obj: Obj, cluster: ClusterView) -> None:
        self.cluster = cluster
        self.root = FieldPath(obj)
        self.spec = self.root["spec"]
        self.ref = Ref.of(obj)
        self.namespace = self.ref.namespace
        # Whether a real pod is being started from its template, which tests admission better than rules can.
        self.is_start_tried = False
        self.problems: list[CheckResult] = []
        self.unknowns: list[str] = []
        self.notes: list[str] = []
        self.warnings: list[CheckResult] = []
        self.not_exercised: list[str] = []

    def report(self, rule: str, at: FieldPath, wanted: str, found: str, wait: bool = False) -> None:
        """Reports a field that has a wrong value. With `wait`, a controller may still fix it."""
        self._add(rule, at, wanted, found, f"expected {wanted}, found {found}", wait)

    def not_found(self, rule: str, at: FieldPath, what: str, hint: str = "", wait: bool = False) -> None:
        """Reports a field that refers to something that does not exist."""
        self._add(rule, at, what, f"none{hint}", f"{what} not found{hint}", wait)

    def caused_by(self, root: str) -> None:
        """Sets the root of the problem that was just reported."""
        self.problems[-1] = with_root(self.problems[-1], root)

    def warn(self, rule: str, at: FieldPath, wanted: str, found: str) -> None:
        """Reports a flaw that does not fail the check."""
        self.report(rule, at, wanted, found)
        self.warnings.append(as_warning(self.problems.pop()))

    @contextmanager
    def warning_unless(self, matters: Callable[[], bool]) -> Iterator[None]:
        """Turns the problems that the block reports into warnings, unless they matter or may matter."""
        before = len(self.problems)
        yield
        with suppress(Unreadable):
            if self.problems[before:] and not matters():
                self.warnings += map(as_warning, self.problems[before:])
                del self.problems[before:]

    def _add(self, rule: str, at: FieldPath, wanted: str, found: str, message: str, wait: bool) -> None:
        finding = Finding(rule=rule, object=str(self.ref), field=at.path, wanted=wanted, found=found)
        reason = f"{self.ref}: {at.path}: {message}"
        self.problems.append(
            CheckResult("waiting" if wait else "broken", reason, (finding,), may_be_applied_soon=True)
        )

    def require(
        self, name: FieldPath, kind: str, namespace: str | None = "", wait: bool = False
    ) -> Obj | None:
        """Returns the object that a field names, or reports it as not found. `kind` may be `Kind.group`."""
        if not name.text:
            return None
        namespace = namespace or self.namespace
        wanted = f"{kind.partition('.')[0]} {name.text}"
        wanted += f" in namespace {namespace}" if namespace != self.namespace else ""
        try:
            found = self.cluster.get(kind, namespace, name.text, _core_version(kind))
        except Unreadable as error:
            self.unknowns.append(str(error))
            return None
        except NoSuchKind:
            self.not_found("wired/unknown-kind", name, wanted, f": the cluster has no kind {kind}")
            return None
        if found is None:
            self.not_found("wired/not-found", name, wanted, self._suggest(name.text, kind, namespace), wait)
            self.caused_by(missing_root(kind.partition(".")[0], namespace, name.text))
        return found

    def find(self, kind: str, namespace: str | None, selector: Obj | None = None) -> list[Obj]:
        """Lists objects. The list is empty if the kind is not installed."""
        try:
            return self.cluster.find(kind, namespace, selector, _core_version(kind))
        except NoSuchKind:
            return []

    def installed(self, kind: str, namespace: str | None) -> list[Obj]:
        """Lists objects like `find`, and also accepts a dump that has none of this kind."""
        try:
            return self.find(kind, namespace)
        except NotRecorded:
            return []

    def namespace_labels(self) -> Obj:
        return labels_of(self.cluster.get("Namespace", None, self.namespace or "", "v1") or {})

    def _suggest(self, name: str, kind: str, namespace: str | None) -> str:
        with suppress(Unreadable):
            if kind != "Secret":
                return suggest(name, map(name_of, self.find(kind, namespace)))
        return ""

    def result(self, success: str) -> CheckResult:
        notes = tuple(dict.fromkeys(self.notes))[:MAX_FINDINGS]
        result = all_of([*self.problems, *self.warnings], success)
        if self.unknowns and not self.problems:
            result = replace(
                result, state="unknown", reason="; ".join(islice(dict.fromkeys(self.unknowns), 3))
            )
        elif self.unknowns:
            result = hiding(result, CheckResult("unknown", self.unknowns[0]))
        return replace(result, notes=notes, not_exercised=tuple(self.not_exercised))


def _core_version(kind: str) -> str | None:
    return None if "." in kind else "v1"


def name_of(obj: Obj) -> str:
    return str(obj["metadata"]["name"])


def labels_of(obj: Obj) -> Obj:
    """Returns the labels of an object or a template, which may be malformed or have no metadata."""
    return FieldPath(dig(obj, "metadata", "labels")).mapping


def suggest(wanted: str, names: Iterable[str]) -> str:
    close = get_close_matches(wanted, list(islice(names, MAX_COMPARED)), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def only(things: Iterable[object], none: str = "none") -> str:
    """Formats what was found instead, as `only a, b`."""
    names = list(dict.fromkeys(map(str, things)))
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return f"only {', '.join(names[:_MAX_LISTED])}{more}" if names else none
