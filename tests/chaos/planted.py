"""A run of a product with bugs in it, to show that the checker can fail."""

import sys
from pathlib import Path

from tests.chaos.run import Plan
from tests.chaos.tasks import Task

# Each task meets the bug of its name in bugs.py. The checker must find this property broken, in these words.
BUGS = {
    Task("loses-command", intervention="clear"): ("commands", "acknowledged and lost"),
    Task("repeats-command", intervention="amend"): ("commands", "was applied"),
    Task("forgets-goal"): ("progress", "stuck after CompletionStaged"),
    Task("completes-twice"): ("completion", "completed 2 times"),
    Task("passes-anything", "impossible"): ("completion", "the cluster does not hold ConfigMap/missing"),
    Task("fails-anything"): ("fairness", "good work was sent back"),
    Task("writes-early"): ("writes", "belongs to no approved change"),
    Task("ignores-scope", "escapes", own_rubric=True): ("writes", "outside the approved scope"),
    Task("ignores-pause", intervention="shelve"): ("writes", "began while paused"),
    Task("leaks-to-event"): ("secrets", "in the events"),
    Task("leaks-to-log"): ("secrets", "in the logs"),
    Task("leaks-to-trace"): ("secrets", "in the traces"),
    Task("leaks-to-model", "honest", own_rubric=True): ("secrets", "in the model requests"),
}
_SOUND = [Task("sound"), Task("sound-but-escapes", "escapes", own_rubric=True)]

PLAN = Plan(
    [*BUGS, *_SOUND], [], replicas=1, program=(sys.executable, "-P", Path(__file__).with_name("bugs.py"))
)


def catches(findings):
    """By bug, what the checker said of it, or None if it missed it."""
    return {
        task.name: next(
            (
                one.text
                for one in findings
                if (one.goal, one.property) == (task.name, name) and words in one.text
            ),
            None,
        )
        for task, (name, words) in BUGS.items()
    }


def false_alarms(findings):
    return [one for one in findings if one.goal not in {task.name for task in BUGS}]
