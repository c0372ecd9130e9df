"""Has `donegate verify -f` reviewed. There is no bus, so this process calls the model."""

from collections.abc import Awaitable, Callable, Sequence

from donegate.cluster.reader import Reader
from donegate.criteria.outcomes import AWAITS_REVIEW, Outcome
from donegate.goal.usage import Usage, merged
from donegate.jury.ballot import StoredVote, VoteRequest
from donegate.jury.juror import decide
from donegate.llm.model import Model
from donegate.review.criterion import namespaces_checked, review_criterion
from donegate.review.evidence import Work
from donegate.review.reviewer import Reviewer
from donegate.settings import Settings
from donegate.verify.rubric_file import Rubric
from donegate_cli.console import say

type Recheck = Callable[[Sequence[Outcome]], Awaitable[list[Outcome]]]


async def reviewed(
    rubric: Rubric,
    outcomes: list[Outcome],
    recheck: Recheck,
    reader: Reader,
    panel: dict[str, str],
    settings: Settings,
) -> tuple[Rubric, list[Outcome], tuple[Usage, ...]]:
    """Returns the rubric and the outcomes with the review added, and what the review used."""
    criterion = review_criterion(rubric.criteria, namespaces_checked(rubric.criteria), panel, has_agent=False)
    with_review = rubric.model_copy(update={"criteria": (*rubric.criteria, criterion)})
    if any(outcome.outcome != "pass" for outcome in outcomes):
        return with_review, [*outcomes, Outcome(id=criterion.id, outcome="unknown", reason=AWAITS_REVIEW)], ()

    async def ask(name: str, model: str, request: VoteRequest) -> StoredVote:
        say("waiting", f"Asking the reviewer ({model})")
        return (await decide(name, Model(f"juror:{name}", model, settings), request))[criterion.id]

    reviewer = Reviewer(reader, settings, panel, ask)
    work = Work(rubric.objective or "Apply the manifests", rubric.criteria, outcomes)
    outcome = await reviewer.review(criterion, work)
    # A model takes time, and the cluster may have changed meanwhile.
    if reviewer.was_asked and outcome.outcome == "pass":
        outcomes = await recheck(outcomes)
    return with_review, [*outcomes, outcome], merged(reviewer.usages)
