"""One costly object must not hold up the process, other objects or other goals."""

import asyncio
import json
import time
from itertools import pairwise

import pytest

from donegate.settings.checks import CheckSettings
from donegate.verify.dump import Dump
from donegate.verify.verifier import Verifier
from tests.verify.support import criteria, k8s_object, run_check

pytestmark = pytest.mark.integration

COSTLY = {"seed": "a" * 1_000_000, "letters": "abcdefghijklmnopqrstuvwxyz" * 3}
CHEAP = {"seed": "a", "letters": "a"}


def expression(label):
    """Its cost grows with the object. Each test has its own, so that none depends on an earlier one."""
    letters = "self.data.letters.split('')"
    return f"!{letters}.exists(x, {letters}.exists(y, self.data.seed.replace('a', x + y) == '{label}'))"


def check(name, expect):
    return {"type": "expr", "kind": "ConfigMap", "name": name, "expect": expect}


def verifier(*objects):
    return Verifier(Dump({"dump.json": json.dumps(objects)}), CheckSettings())


async def test_a_costly_object_does_not_ban_the_expression():
    expect = expression("ban")
    async with verifier(
        k8s_object("ConfigMap", "big", data=COSTLY), k8s_object("ConfigMap", "small", data=CHEAP)
    ) as one:
        big, small = await one.once(criteria(check("big", expect), check("small", expect)))
    assert (big.outcome, small.outcome) == ("unknown", "pass")
    assert "the limits for one object" in big.reason
    assert (
        await run_check(check("other", expect), k8s_object("ConfigMap", "other", data=CHEAP))
    ).outcome == "pass"


async def test_another_goal_is_checked_while_a_costly_object_is_evaluated():
    async with verifier(
        k8s_object("ConfigMap", "big", data=COSTLY), k8s_object("ConfigMap", "small", data=CHEAP)
    ) as one:
        await one.once(criteria(check("small", "true")))  # Starts the child process.
        costly = asyncio.create_task(one.once(criteria(check("big", expression("loop")))))
        finished = [time.monotonic()]
        while not costly.done():
            [outcome] = await one.once(criteria(check("small", "self.data.seed == 'a'")))
            assert outcome.outcome == "pass"
            finished.append(time.monotonic())
    assert costly.result()[0].outcome == "unknown"
    # A share of the whole, not seconds, so that a busy machine changes nothing.
    longest_gap = max(later - earlier for earlier, later in pairwise(finished))
    assert longest_gap < 0.75 * (finished[-1] - finished[0])
