"""`review`: stands for the reviewer among the checks. `donegate.review` decides it, after all the others."""

from donegate.checks.check_type import CheckType
from donegate.checks.results import CheckResult
from donegate.criteria.check_types import Review
from donegate.criteria.outcomes import AWAITS_REVIEW

BLOCKED = "review/blocked"

CHECK: CheckType[Review] = CheckType(
    run=lambda check, context: CheckResult("unknown", AWAITS_REVIEW),
    validate=lambda check, cel: {"type": "leave this criterion out: it is added when a model is set"},
)
