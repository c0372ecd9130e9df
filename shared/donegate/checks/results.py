"""Making judgements, and making one of many."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal

from donegate.checks.cluster_view import CheckResult
from donegate.core.masking.known import LONGEST_VALUE, known_secrets
from donegate.core.masking.text import hide_known
from donegate.core.objects import Obj
from donegate.criteria.outcomes import Finding

MAX_FINDINGS = 10
_WORST_FIRST = ("broken", "waiting", "unknown", "ok")


def named(obj: Obj) -> str:
    """As `str(Ref.of(obj))`, at a fraction of the cost."""
    metadata = obj["metadata"]
    namespace = f"{metadata['namespace']}/" if metadata.get("namespace") else ""
    return f"{obj['kind']} {namespace}{metadata['name']}"


def shorten(text: str, limit: int = 300) -> str:
    """Known secrets are hidden first, since one that is cut in two would no longer be recognised."""
    if len(text) > limit:
        text = hide_known(text[: limit + LONGEST_VALUE], known_secrets())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def ok(obj: Obj, state: str, *notes: str) -> CheckResult:
    return CheckResult("ok", f"{named(obj)} {state}", notes=notes)


def waiting(obj: Obj, field: str, wanted: str, found: str, until: datetime | None = None) -> CheckResult:
    return replace(_unmet("waiting", obj, field, wanted, found), look_again_at=until)


def broken(obj: Obj, field: str, wanted: str, found: str) -> CheckResult:
    return _unmet("broken", obj, field, wanted, found)


def broken_after(deadline: datetime, now: datetime, judgement: CheckResult) -> CheckResult:
    """Gives what looks broken some time to mend."""
    return judgement if now >= deadline else replace(judgement, state="waiting", look_again_at=deadline)


def _unmet(state: Literal["waiting", "broken"], obj: Obj, field: str, wanted: str, found: str) -> CheckResult:
    found = shorten(found, 600)
    finding = Finding(object=named(obj), field=field, wanted=shorten(wanted), found=found)
    return CheckResult(state, f"{finding.object}: {found}", (finding,))


def all_of(judgements: Sequence[CheckResult], success: str) -> CheckResult:
    """The worst of them speaks for all."""
    notes = tuple(dict.fromkeys(note for judgement in judgements for note in judgement.notes))[:MAX_FINDINGS]
    unmet = sorted((j for j in judgements if j.state != "ok"), key=lambda j: _WORST_FIRST.index(j.state))
    if not unmet:
        return CheckResult("ok", success, notes=notes, look_again_at=_soonest(judgements))
    worst = unmet[0]
    findings = (finding for judgement in unmet[:MAX_FINDINGS] for finding in judgement.findings)
    return replace(
        worst,
        reason=worst.reason + (f" (and {len(unmet) - 1} more)" if len(unmet) > 1 else ""),
        findings=tuple(findings)[:MAX_FINDINGS],
        notes=notes,
        look_again_at=_soonest(judgements),
    )


def any_of(judgements: Sequence[CheckResult]) -> CheckResult:
    """The best of them speaks for all."""
    for state in ("ok", "waiting", "unknown", "broken"):
        if best := [judgement for judgement in judgements if judgement.state == state]:
            chosen = best[0] if state == "ok" else all_of(best, "")
            return replace(chosen, look_again_at=_soonest(judgements))
    raise ValueError("there is nothing to choose from")


def _soonest(judgements: Iterable[CheckResult]) -> datetime | None:
    return min((j.look_again_at for j in judgements if j.look_again_at), default=None)
