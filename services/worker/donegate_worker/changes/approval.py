"""Describes planned writes for approval, and later holds each write to what was approved."""

import hmac
import json
from collections.abc import Sequence

from donegate.cluster.writer import Writer
from donegate.goal.scope import Previewed
from donegate.objects import Ref
from donegate.wording import listed
from donegate_worker.changes.edits import edits_between
from donegate_worker.changes.guards import changes_in
from donegate_worker.changes.objects import Planned
from donegate_worker.changes.volumes import lost_claims


class Outdated(Exception):
    """The cluster has changed, so that the diff which was approved is not the one that would be made."""


async def for_approval(writer: Writer, plans: Sequence[Planned], key: str) -> list[Previewed]:
    """The plans' changes, each with its digest and the volumes that it loses."""
    lost = await lost_claims(writer, changes_in(plans))
    return [
        _completed(plan, change, key, [*change.lost_claims, *lost.get(change.ref, [])])
        for plan in plans
        for change in plan.changes
    ]


async def require_as_approved(
    writer: Writer, plans: Sequence[Planned], approved: Sequence[Previewed], key: str
) -> None:
    earlier = {(change.ref.key, change.restart): change for change in approved}
    for change in await for_approval(writer, plans, key):
        shown = earlier.get((change.ref.key, change.restart))
        if not (change.disposable or (shown and _still_holds(shown, change))):
            raise Outdated(f"{change.ref} has changed since the diff was shown")


def _completed(plan: Planned, change: Previewed, key: str, claims: list[Ref]) -> Previewed:
    if change.ref not in plan.versions:
        return change
    edits = json.dumps(edits_between(*plan.versions[change.ref]), sort_keys=True)
    digest = hmac.digest(key.encode(), edits.encode(), "sha256").hex()[:32] if key else ""
    warning = f"# Deletes {listed(claims)}. The volume's data may be lost for good.\n" if claims else ""
    return change.model_copy(
        update={"digest": digest, "lost_claims": tuple(claims), "diff": warning + change.diff}
    )


def _still_holds(shown: Previewed, now: Previewed) -> bool:
    """Masks look alike whatever they hide, so the real values are compared, by their digest."""
    if (shown.verb, shown.uid) != (now.verb, now.uid) or now.needs.beyond(shown.needs):
        return False
    if not (set(now.lost_claims) <= set(shown.lost_claims) and set(now.reverts) <= set(shown.reverts)):
        return False
    if now.verb == "create" or now.restart or shown.resource_version == now.resource_version:
        return True
    return bool(shown.digest) and shown.digest == now.digest
