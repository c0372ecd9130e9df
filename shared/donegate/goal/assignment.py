"""Which goals a stack works on."""

from dataclasses import dataclass, field
from datetime import datetime

from donegate.core import clock
from donegate.goal.state import Goal

# The seconds until a service looks again at a goal that is not its to work on.
RECHECK = 1.0


@dataclass(frozen=True)
class Assignment:
    # Started by a command for its own duration, and not by `up` or `serve`.
    temporary: bool
    started_at: datetime = field(default_factory=clock.now)

    def includes(self, goal: Goal, now: datetime) -> bool:
        if goal.lease is None:
            return not self.temporary
        return not goal.lease_expired(now) and not self.predates_us(goal)

    def predates_us(self, goal: Goal) -> bool:
        """A lease from before our start proves nothing: its holder may have died with the last stack."""
        return goal.lease is not None and goal.lease.renewed_at < self.started_at
