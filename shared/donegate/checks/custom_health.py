"""The health of a kind that we know nothing about, from the conventions that controllers share.

A pass needs a sign of health and no sign against it. Silence is unknown.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from donegate.checks.cluster_view import CheckResult
from donegate.checks.status_words import ESSENTIAL, FINAL, ONE_OFF, SUMMARY, UNSETTLED, meaning_of, words_of
from donegate.core.objects import Obj
from donegate.criteria.outcomes import Finding
from donegate.k8s.field_path import FieldPath

_PHASES = ("phase", "state", "status", "health")
# What is kept of earlier attempts says nothing about now.
_PAST = {"history", "last", "previous", "old", "conditions", "events", "attempts"}
# A route or a policy has conditions for each thing that it is attached to.
_ATTACHED = ("parents", "ancestors", "listeners")
_READY_FLAGS = ("ready", "readyToUse")
_ENDED = {"succeeded", "successful", "completed", "complete"}


@dataclass(frozen=True)
class _Sign:
    state: Literal["ok", "waiting", "broken"]
    field: str
    wanted: str
    found: str
    cause: str = ""


def custom_health(obj: Obj, now: datetime) -> CheckResult:
    root = FieldPath(obj)
    title = f"{obj.get('kind')} {root.at('metadata.name').text}"
    # What a status says about an earlier spec is neither for nor against this one.
    signs = list(_staleness(root)) or [
        *_conditions(root),
        *_phases(root),
        *_parts(root["status"]),
        *_counts(root),
    ]
    if against := sorted((sign for sign in signs if sign.state != "ok"), key=lambda sign: sign.state):
        findings = tuple(
            Finding(object=title, field=sign.field, wanted=sign.wanted, found=sign.found, cause=sign.cause)
            for sign in against[:10]
        )
        first = against[0]
        reason = f"{title}: {first.field} is {first.found}" + (f": {first.cause}" if first.cause else "")
        return CheckResult(first.state, reason, findings)
    if root.at("spec.suspend").value is True or root.at("spec.paused").value is True:
        return CheckResult("unknown", f"{title} is suspended, so its status may be out of date")
    if signs:
        return CheckResult("ok", f"{title}: {signs[0].field} is {signs[0].found}")
    silence = "its status does not say whether it is healthy" if root["status"] else "it has no status yet"
    return CheckResult("unknown", f"{title}: {silence}; an expr check can say what healthy means for it")


def can_tell(status_fields: Iterable[str]) -> bool:
    """Whether a status with these fields could ever vouch for its object."""
    return any(
        key in ("conditions", *_READY_FLAGS, *_ATTACHED) or _is_the_phase(key) for key in status_fields
    )


def _is_the_phase(key: str) -> bool:
    *whose, last = words_of(key) or [""]
    return last in _PHASES and (not whose or whose[-1] in ("cluster", "current", "overall"))


def _staleness(root: FieldPath) -> Iterator[_Sign]:
    if deleted := root.at("metadata.deletionTimestamp"):
        yield _Sign("waiting", deleted.path, "unset", "set", "it is being deleted")
    observed = root.at("status.observedGeneration")
    if _is_behind(observed, root):
        wanted = root.at("metadata.generation").text
        yield _Sign("waiting", observed.path, wanted, observed.text, "its controller has not seen this spec")


def _is_behind(observed: FieldPath, root: FieldPath) -> bool:
    """Some controllers keep a hash here, which says nothing."""
    generation = root.at("metadata.generation").value
    return isinstance(generation, int) and observed.text.isdecimal() and int(observed.text) < generation


def _conditions(root: FieldPath) -> Iterator[_Sign]:
    status = root["status"]
    for holder in (status, *(each for key in _ATTACHED for each in status[key])):
        # Where conditions are kept as a history, the last of each type counts.
        latest = {each["type"].text: each for each in holder["conditions"]}
        summarised = any(name.lower() in SUMMARY for name in latest)
        for name, condition in latest.items():
            field = f"{holder.path}.conditions[{name}]"
            if not (sign := _condition(field, name, condition, summarised)):
                continue
            # Lesser conditions are often left as an earlier generation set them.
            if not _is_behind(condition["observedGeneration"], root):
                yield sign
            elif sign.state != "ok" or name.lower() in SUMMARY or not summarised:
                seen = f"about generation {condition['observedGeneration'].text}"
                yield _Sign("waiting", field, "about the current generation", seen)


def _condition(field: str, name: str, condition: FieldPath, summarised: bool) -> _Sign | None:
    value, reason = condition["status"].text.title(), condition["reason"].text
    words, meaning = set(words_of(name)), meaning_of(name)
    found = f"{value} ({reason})" if reason else value
    cause = condition["message"].text[:500]
    if value == "True" and meaning == "bad":
        return _Sign("broken" if words & FINAL else "waiting", field, "False", found, cause)
    if name == "Progressing" and meaning_of(reason) == "bad":
        return _Sign("waiting", field, "progress", found, cause)
    # As on a Deployment, Progressing may stay true once the work is done; its reason then says so.
    if value == "True" and meaning == "busy" and not (name == "Progressing" and meaning_of(reason) == "good"):
        return _Sign("waiting", field, "False", found, cause)
    if value != "True" and not summarised and reason.lower() in ("pending", "waiting"):
        return _Sign("waiting", field, "True", found, cause)
    if meaning != "good":
        return None
    if value == "True":
        return _Sign("ok", field, "True", found) if _vouches(name, words, summarised) else None
    # Beside a summary, a part that is not ready may be a feature that is switched off.
    if words & ESSENTIAL and (not summarised or len(words) == 1):
        return _Sign("waiting", field, "True", found, cause)
    return None


def _vouches(name: str, words: set[str], summarised: bool) -> bool:
    """That a spec was found valid is only the first step to working."""
    return bool(words & (ESSENTIAL - {"valid"})) or (not summarised and name.lower() in _ENDED)


def _has_an_end(root: FieldPath) -> bool:
    """Such a thing is not healthy merely for running."""
    status = root["status"]
    return (
        any(status[key] for key in ("startedAt", "startTime", "startTimestamp"))
        or any(condition["type"].text.lower() in _ENDED for condition in status["conditions"])
        or not ONE_OFF.isdisjoint(words_of(root["kind"].text)[-1:])
    )


def _phases(root: FieldPath) -> Iterator[_Sign]:
    status, runs_once = root["status"], _has_an_end(root)
    for key, field in status.entries():
        words = words_of(key)
        field = field["status"] or field["state"] or field["phase"] or field
        if key in _READY_FLAGS and isinstance(field.value, bool):
            yield _Sign("ok" if field.value else "waiting", field.path, "true", field.text.lower())
        elif words and words[-1] in _PHASES and isinstance(field.value, str):
            meaning = "busy" if runs_once and field.text.lower() == "running" else meaning_of(field.text)
            # In a whole sentence, one good word proves nothing.
            if meaning == "good" and _is_the_phase(key) and len(field.text.split()) <= 4:
                yield _Sign("ok", field.path, "healthy", field.text)
            elif meaning in ("bad", "busy"):
                final = key in _PHASES and field.text.lower() in {*FINAL, "failed"}
                cause = (status["message"] or status["reason"]).text[:500]
                yield _Sign("broken" if final else "waiting", field.path, "healthy", field.text[:200], cause)


def _parts(holder: FieldPath, depth: int = 4) -> Iterator[_Sign]:
    """A part that has failed, or is under way, holds back the whole. No part vouches for it."""
    for key, value in holder.entries() if depth else ():
        if _PAST.isdisjoint(words_of(key)):
            for part in (part for part in (value, *value) if part.mapping):
                for field in (part[name] for name in _PHASES):
                    if isinstance(field.value, str) and field.text.lower() in UNSETTLED:
                        yield _Sign("waiting", field.path, "healthy", field.text)
                yield from _parts(part, depth - 1)


def _counts(root: FieldPath) -> Iterator[_Sign]:
    """Replicas, where they are counted as a Deployment counts them."""
    status, wanted = root["status"], root.at("spec.replicas").value
    if not isinstance(wanted, int):
        return
    for key in ("readyReplicas", "availableReplicas", "updatedReplicas"):
        if isinstance(count := status[key].value, int) and count < wanted:
            yield _Sign("waiting", status[key].path, str(wanted), f"{count} of {wanted}")
    total, updated = status["replicas"].value, status["updatedReplicas"].value
    if isinstance(total, int) and isinstance(updated, int) and total > updated:
        yield _Sign(
            "waiting", "status.replicas", str(updated), f"{total}, of which {total - updated} are old"
        )
