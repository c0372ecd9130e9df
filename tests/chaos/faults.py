"""Plans and injects faults: which process fails, how, and after which event."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from donegate.errors import Unavailable

LEASE = 4
_AT_ONCE = 3
# A fault waits for an event after which its victim is likely to be in the middle of something.
_TRIGGERS = {
    "planner": ("GoalSubmitted", "AmendmentRequested", "GoalProposed"),
    "worker": ("WorkClaimed", "ChangeStarted", "ChangeStarted", "ChangeFinished", "TurnRecorded"),
    "grader": ("GoalApproved", "CompletionStaged"),
    "nats": ("GoalApproved", "ChangeStarted", "CompletionStaged"),
    "api": ("ChangeStarted", "CompletionStaged"),
    "model": ("TurnRecorded",),
}
_SIGNALS = [
    (victim, action)
    for action in ("kill", "freeze")
    for victim in ("worker", "nats", "grader", "planner", "worker")
]
_OUTAGES = [("api", "outage"), ("model", "outage")]


@dataclass(frozen=True)
class Fault:
    victim: str
    action: str
    replica: int
    trigger: str
    seconds: float


def plan(count, random):
    """`count` kills and freezes, dealt evenly, and for every ten of them an outage of each kind."""
    dealt = [_SIGNALS[number % len(_SIGNALS)] for number in range(count)] + _OUTAGES * -(-count // 10)
    random.shuffle(dealt)
    return [
        Fault(
            victim,
            action,
            replica=random.randrange(2),
            trigger=random.choice(_TRIGGERS[victim]),
            seconds=random.uniform(0.2, 2) if action == "kill" else random.uniform(1.2, 1.8) * LEASE,
        )
        for victim, action in dealt
    ]


class FaultInjector:
    def __init__(self, victims, admin, listener):
        self.done = Counter()
        self._victims, self._admin, self._listener = victims, admin, listener
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._turns = {}

    async def begin(self, fault, group):
        """Returns once the fault is injected. Its recovery runs in `group`."""
        await self._slots.acquire()
        # One NATS server at a time, so that a cluster keeps its majority.
        replica = fault.replica % len(self._victims[fault.victim]) if fault.victim != "nats" else 0
        turn = self._turns.setdefault((fault.victim, replica), asyncio.Lock())
        await turn.acquire()
        victim = await self._leader() if fault.victim == "nats" else self._victims[fault.victim][replica]
        await asyncio.wait([self._listener.next(fault.trigger)], timeout=1)
        group.create_task(self._inject(victim, fault, turn))
        await asyncio.sleep(0)

    async def _inject(self, victim, fault, turn):
        self.done[f"{fault.victim} {fault.action}"] += 1
        await getattr(victim, fault.action)(fault.seconds)
        turn.release()
        self._slots.release()

    async def _leader(self):
        """The server that leads the goal log, once the others have caught up with it."""
        servers = self._victims["nats"]
        while len(servers) > 1:
            with suppress(Unavailable):
                cluster = (await self._admin.call("STREAM.INFO.GOALS"))["cluster"]
                if cluster.get("leader") and all(one["current"] for one in cluster["replicas"]):
                    return next(server for server in servers if server.name == cluster["leader"])
            await asyncio.sleep(0.2)
        return servers[0]
