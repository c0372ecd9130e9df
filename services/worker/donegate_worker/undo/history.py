"""Reads what a goal wrote to each object and release, and checks whether it has changed since."""

from collections.abc import Mapping
from dataclasses import dataclass

from donegate.bus.blobs import Blobs
from donegate.core.objects import Obj, Ref, dig
from donegate.goal.events import WriteResult
from donegate.goal.state import Goal
from donegate.goal.writes import ReleaseWrite, Write, WriteRecord
from donegate_worker.apply.fingerprint import is_unchanged


class ChangedSince(Exception):
    """Restoring it would revert someone else's change."""


@dataclass(frozen=True)
class Step:
    write: Write
    # With a release, its objects' too.
    results: Mapping[Ref, WriteResult]
    salt: str

    def is_as_left(self, ref: Ref, found: Obj | None) -> bool:
        if self.write.action == "delete":
            return found is None
        if found is None:
            return False
        if ref in self.results and self.results[ref].fingerprint:
            return is_unchanged(found, self.salt, self.results[ref].fingerprint)
        # Nobody saw the result, so go by who has written the object last.
        ours = "helm" if isinstance(self.write, ReleaseWrite) else "donegate"
        entries = [
            entry
            for entry in dig(found, "metadata", "managedFields", default=[])
            if entry.get("subresource") != "status" and entry["manager"] != "kube-controller-manager"
        ]
        latest = max((entry.get("time", "") for entry in entries), default="")
        return all(entry["manager"].startswith(ours) for entry in entries if entry.get("time", "") == latest)


async def histories_of(private: Blobs, goal: Goal) -> dict[Ref, list[Step]]:
    """Each object's writes, in the order in which objects were first written."""
    histories: dict[Ref, list[Step]] = {}
    for batch in goal.work.change_batches:
        record = await private.load(goal.id, batch.started.record, WriteRecord)
        results = {result.ref: result for result in batch.finished.results} if batch.finished else {}
        disposed = {change.ref for change in batch.started.changes if change.disposable}
        for write in record.writes:
            if write.ref not in disposed and results[write.ref].result != "failed":
                own = results if isinstance(write, ReleaseWrite) else {write.ref: results[write.ref]}
                histories.setdefault(write.ref, []).append(Step(write, own, record.salt))
    # A restart cannot be taken back. Restored settings bring another.
    return {ref: steps for ref, steps in histories.items() if not all(step.write.restart for step in steps)}
