"""Records the cluster at approval, as far as the criteria will compare with it."""

from collections.abc import Callable, Iterator
from functools import partial

from donegate.checks.cluster_view import NoSuchKind, Unreadable
from donegate.checks.context import Baseline, CheckContext, served_key, target_key
from donegate.checks.probes import KindProbe
from donegate.checks.selection import lookup
from donegate.checks.types.expr import uses_before
from donegate.checks.types.healthy import workloads
from donegate.checks.types.healthy.pods import longest_crashed_run
from donegate.checks.types.healthy.revisions import pods_of
from donegate.checks.types.unharmed import inventory
from donegate.core.objects import Ref
from donegate.criteria.check_types import Absent, Check, Expr, Healthy, ObjectTarget, Unharmed
from donegate.errors import BadInput, Unavailable
from donegate.verify.feed import Interrupted
from donegate.verify.session import Cell, Session

Recorder = Callable[[CheckContext], Baseline]


async def record(session: Session, earlier: Baseline | None) -> Baseline:
    known = {*earlier.covered, *earlier.inventory} if earlier else set()
    recorders = {(key, check.type): r for check in session.goal.checks for key, r in _recorders(check)}
    cells = [Cell(session, partial(_part, key, r)) for (key, _), r in recorders.items() if key not in known]
    await session.catch_up()
    outages = [feed.error for cell in cells for feed in cell.feeds if isinstance(feed.error, Interrupted)]
    if outages or session.unread:
        raise Unavailable(f"Could not record the cluster: {outages[0] if outages else 'it does not answer'}")
    return _merged([part for part in (*(cell.value for cell in cells), earlier) if part])


def _recorders(check: Check) -> Iterator[tuple[str, Recorder]]:
    if isinstance(check, Unharmed):
        yield from ((namespace, partial(_inventory, namespace)) for namespace in check.namespaces)
    elif isinstance(check, Healthy):
        yield f"crashes of {target_key(check)}", partial(_crashes, check)
    elif isinstance(check, Absent):
        yield served_key(check), partial(_served, check)
    elif isinstance(check, Expr) and uses_before(check):
        yield target_key(check), partial(_objects, check)


def _part(key: str, recorder: Recorder, scene: CheckContext) -> Baseline:
    try:
        return recorder(scene)
    except (Unreadable, NoSuchKind, BadInput) as error:
        return Baseline(unread={key: str(error)})


def _inventory(namespace: str, scene: CheckContext) -> Baseline:
    return Baseline(inventory={namespace: inventory(namespace, scene)})


def _crashes(target: ObjectTarget, scene: CheckContext) -> Baseline:
    crashes = {}
    for obj in lookup(target, scene):
        if obj["apiVersion"] in ("v1", "apps/v1") and obj["kind"] in ("Pod", *workloads.KINDS):
            pods = [obj] if obj["kind"] == "Pod" else [pod for group in pods_of(obj, scene) for pod in group]
            if seconds := longest_crashed_run(pods, scene.now):
                crashes[Ref.of(obj).key] = seconds
    return Baseline(crashes=crashes)


def _served(target: ObjectTarget, scene: CheckContext) -> Baseline:
    scene.ask(KindProbe(target.kind, target.api_version))
    return Baseline(covered=(served_key(target),))


def _objects(target: ObjectTarget, scene: CheckContext) -> Baseline:
    try:
        objects = lookup(target, scene)
    except NoSuchKind:
        objects = []
    return Baseline(covered=(target_key(target),), objects={Ref.of(obj).key: obj for obj in objects})


def _merged(parts: list[Baseline]) -> Baseline:
    """Later parts win."""
    return Baseline(
        objects={key: obj for part in parts for key, obj in part.objects.items()},
        covered=tuple(dict.fromkeys(key for part in parts for key in part.covered)),
        crashes={key: seconds for part in parts for key, seconds in part.crashes.items()},
        inventory={key: found for part in parts for key, found in part.inventory.items()},
        unread={key: why for part in parts for key, why in part.unread.items()},
    )
