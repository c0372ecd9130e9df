"""`donegate calibrate`: every juror votes on every labelled case, and each is scored beside the panel."""

import json

from rich.table import Table

from donegate.core.objects import Obj
from donegate.errors import BadInput, Unavailable
from donegate.goal.usage import Usage, merged, total_cost
from donegate.jury.candidates import Verdict
from donegate.rubrics.rows import BadRow
from donegate_cli.calibration import Calibration, JurorScore, score
from donegate_cli.console import out, say
from donegate_cli.evaluate import evaluations, price, read_requests

_LABELS: dict[str, Verdict] = {
    "pass": "PASS",
    "true": "PASS",
    "kill": "KILL",
    "fail": "KILL",
    "false": "KILL",
}


async def calibrate_file(source: str, criteria: list[str], agent: str | None, as_json: bool) -> None:
    # Every label is read before any juror is paid.
    cases = [(line, _case(source, line, request)) for line, request in read_requests(source, criteria, agent)]
    say("step", f"asking every juror about {len(cases)} cases")
    calibration, usages, undecided = Calibration(), tuple[Usage, ...](), ""
    async for _, request, answer in evaluations(cases):
        if isinstance(answer, BadRow):
            raise BadInput(f"{source}: {answer}")
        calibration.add(request["label"], answer)
        usages = merged((*usages, *answer.usages))
        undecided = answer.reason if answer.verdict == "UNKNOWN" else undecided
    panel = score(calibration.panel)
    if panel.undecided == panel.cases and not calibration.jurors:
        raise Unavailable(f"no case was judged: {undecided}")
    jurors = {name: score(confusion) for name, confusion in calibration.jurors.items()}
    if as_json:
        scores = {name: one.model_dump() for name, one in jurors.items()}
        print(json.dumps({"panel": panel.model_dump(), "jurors": scores, "cost": total_cost(usages)}))
    else:
        out.print(_table([*jurors.items(), ("(panel)", panel)]))
        say("note", f"{sum(usage.calls for usage in usages)} model calls, {price(total_cost(usages))}")


def _case(source: str, line: int, request: Obj | BadRow) -> Obj:
    if isinstance(request, BadRow):
        raise BadInput(f"{source}: {request}")
    if not (label := _LABELS.get(str(request.get("label")).strip().lower())):
        raise BadInput(f'{source}: line {line}: "label" must be PASS or KILL')
    return request | {"label": label, "all_jurors": True}


def _table(scores: list[tuple[str, JurorScore]]) -> Table:
    table = Table("JUROR", box=None, pad_edge=False)
    for heading in ("CASES", "AGREEMENT", "KAPPA", "FALSE PASSES", "FALSE KILLS", "UNDECIDED"):
        table.add_column(heading, justify="right")
    for name, one in scores:
        kappa = "-" if one.kappa is None else f"{one.kappa:.2f}"
        counts = map(str, (one.false_passes, one.false_kills, one.undecided))
        table.add_row(name, str(one.cases), f"{one.agreement:.0%}", kappa, *counts)
    return table
