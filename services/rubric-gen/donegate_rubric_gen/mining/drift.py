"""Decides whether a cluster needs a new rubric. Fewer calls are no reason; contradicting calls are."""

from collections.abc import Mapping

from donegate.rubrics.entry import LibraryEntry
from donegate.rubrics.invariants import Invariant
from donegate.rubrics.mining.summary import RowCluster
from donegate.rubrics.rubric import GeneratedRubric


def reason_to_generate(
    entry: LibraryEntry, cluster: RowCluster, *, has_model: bool, has_jury: bool
) -> str | None:
    latest = entry.draft or entry.active
    if latest is None:
        return "new"
    # A valid draft must not hide an outdated active rubric. An edited rubric is never replaced.
    replaceable = entry.active if entry.active and entry.active.provenance.origin == "generated" else latest
    if outdated := contradiction(latest, cluster) or contradiction(replaceable, cluster):
        return f"drifted: {outdated}"
    provenance = latest.provenance
    if provenance.invariants_only and (has_model or not entry.active):
        return "no text yet" if has_model else "still a draft"
    if has_jury and latest is entry.draft and (not provenance.jury_score or provenance.jury_score.undecided):
        return "no jury has decided yet"
    if provenance.origin != "generated":
        return None
    if provenance.provisional and not cluster.provisional:
        return "enough calls to hold some back"
    known = {rule.path for rule in latest.invariants if rule.required}
    new = [
        rule
        for rule in cluster.invariants
        if rule.required and len(rule.path) == 1 and rule.path not in known
    ]
    return f"drifted: {new[0].path[0]} is now always given" if new else None


def contradiction(rubric: GeneratedRubric, cluster: RowCluster) -> str | None:
    """Describe what in the rubric would kill this cluster's good calls, if anything."""
    observed = {rule.key: rule for rule in cluster.observed}
    if len(tools := {row.tool for row in cluster.samples}) == 1:
        # If only one tool was called, the observed rules do not name it.
        observed = {(*tools, rule.given, rule.path): rule for rule in cluster.observed} | observed
    deepest = max((len(rule.path) for rule in cluster.observed), default=0)
    if broken := next((rule for rule in rubric.invariants if _broken(rule, observed, deepest)), None):
        return f"good calls break the rule {broken}"
    gone = set(rubric.provenance.response_fields) - set(cluster.response_fields)
    return f"responses no longer have {min(gone)}" if gone and rubric.jury_criteria else None


def _broken(rule: Invariant, observed: Mapping[tuple[object, ...], Invariant], deepest: int) -> bool:
    if seen := observed.get(rule.key):
        # Masked values have no known type.
        return not seen.implies(rule) if seen.types else rule.required and not seen.required
    # The deepest observations may have been left out for size.
    looked_for = len(rule.path) == 1 or len(rule.path) < deepest
    return rule.required and looked_for and (rule.tool, rule.given, rule.path[:-1]) in observed
