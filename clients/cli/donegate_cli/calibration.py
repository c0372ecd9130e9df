"""How well each juror, and the panel, agree with labelled cases."""

from collections import Counter, defaultdict

from pydantic import Field

from donegate.core.objects import Data
from donegate.criteria.outcomes import verdict
from donegate.jury.candidates import VERDICTS, Evaluation, Verdict
from donegate.jury.tally import tally

# How often each (label, verdict) occurred.
Confusion = Counter[tuple[Verdict, Verdict]]


class JurorScore(Data):
    cases: int
    agreement: float = Field(description="The share of cases whose verdict is the label")
    kappa: float | None = Field(description="Cohen's; null where chance alone would agree on every case")
    false_passes: int
    false_kills: int
    undecided: int


def score(confusion: Confusion) -> JurorScore:
    """An undecided case counts against agreement: a juror cannot look good by abstaining."""
    labels, verdicts = Counter[Verdict](), Counter[Verdict]()
    for (label, given), count in confusion.items():
        labels[label] += count
        verdicts[given] += count
    cases = confusion.total()
    agreement = sum(confusion[label, label] for label in labels) / cases
    chance = sum(labels[label] * verdicts[label] for label in labels) / cases**2
    return JurorScore(
        cases=cases,
        agreement=round(agreement, 4),
        kappa=round((agreement - chance) / (1 - chance), 4) if chance < 1 else None,
        false_passes=confusion["KILL", "PASS"],
        false_kills=confusion["PASS", "KILL"],
        undecided=verdicts["UNKNOWN"],
    )


class Calibration:
    def __init__(self) -> None:
        self.panel = Confusion()
        self.jurors: dict[str, Confusion] = defaultdict(Counter)

    def add(self, label: Verdict, evaluation: Evaluation) -> None:
        self.panel[label, evaluation.verdict] += 1
        for juror in dict.fromkeys(vote.juror for vote in evaluation.jurors):
            # What this juror would have decided as a panel of one.
            alone = [
                tally(vote.criterion, [juror], [vote]) for vote in evaluation.jurors if vote.juror == juror
            ]
            self.jurors[juror][label, VERDICTS[verdict(evaluation.criteria, alone)]] += 1
