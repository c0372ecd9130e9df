"""Records the baseline: what the checks need to know about the cluster at approval."""

from collections.abc import Callable
from functools import partial

from donegate.checks.cluster_view import NoSuchKind, Unreadable
from donegate.checks.context import Baseline, CheckContext
from donegate.checks.registry import CHECK_TYPES
from donegate.errors import BadInput, Unavailable
from donegate.verify.feed import Interrupted
from donegate.verify.session import LiveValue, Session


async def record(session: Session, earlier: Baseline | None) -> Baseline:
    known = {*earlier.covered, *earlier.inventory} if earlier else set()
    recorders = {
        (key, check.type): partial(_part, key, recorder)
        for check in session.goal.checks
        for key, recorder in CHECK_TYPES[check.type].baseline(check).items()
        if key not in known
    }
    values = [LiveValue(session, recorder) for recorder in recorders.values()]
    await session.catch_up()
    outages = [feed.error for live in values for feed in live.feeds if isinstance(feed.error, Interrupted)]
    if outages or session.unread:
        raise Unavailable(f"Could not record the cluster: {outages[0] if outages else 'it does not answer'}")
    merged = _merged([part for part in (*(live.value for live in values), earlier) if part])
    # After the first approval, a request may fail because of the goal's own writes. That is no excuse.
    return merged.model_copy(update={"requests": earlier.requests}) if earlier else merged


def _part(key: str, recorder: Callable[[CheckContext], Baseline], context: CheckContext) -> Baseline:
    try:
        return recorder(context)
    except (Unreadable, NoSuchKind, BadInput) as error:
        return Baseline(unread={key: str(error)})


def _merged(parts: list[Baseline]) -> Baseline:
    """Merges baselines. Later parts take priority."""
    return Baseline(
        objects={key: obj for part in parts for key, obj in part.objects.items()},
        covered=tuple(dict.fromkeys(key for part in parts for key in part.covered)),
        crashes={key: seconds for part in parts for key, seconds in part.crashes.items()},
        known_runs=tuple(uid for part in parts for uid in part.known_runs),
        min_ready={key: count for part in parts for key, count in part.min_ready.items()},
        inventory={key: found for part in parts for key, found in part.inventory.items()},
        requests={key: answers for part in parts for key, answers in part.requests.items()},
        unread={key: why for part in parts for key, why in part.unread.items()},
    )
