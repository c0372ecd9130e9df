"""Turns the warnings that came with a goal's writes into findings."""

from donegate.checks.results import CheckResult, all_of, warning
from donegate.goal.admission import Admission


def server_warnings(*admissions: Admission | None) -> CheckResult:
    results = []
    for admission in filter(None, admissions):
        name = str(admission.ref)
        results += [
            warning("server/warning", name, "", "no warning", f"the API server warns: {text}")
            for text in admission.warnings
        ]
        for key, similar in admission.unused_values.items():
            found = f"the chart does not use the value {key}" + (
                f"; did you mean {similar}?" if similar else ""
            )
            results.append(warning("helm/unused-value", name, key, "a value that the chart uses", found))
    return all_of(results)
