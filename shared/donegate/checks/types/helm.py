"""`helm`: the release's latest revision is deployed. Helm's labels say so; its values are never needed."""

from donegate.checks.cluster_view import CheckResult
from donegate.checks.context import CheckContext
from donegate.checks.probes import HelmRevisionsProbe
from donegate.checks.selection import missing
from donegate.criteria.check_types import HelmCheck
from donegate.criteria.outcomes import Finding
from donegate.k8s.fields import labels


def helm(check: HelmCheck, scene: CheckContext) -> CheckResult:
    release = f"Helm release {check.namespace}/{check.release}"
    records = scene.ask(HelmRevisionsProbe(check.namespace or "", check.release))
    statuses = {
        int(found["version"]): found.get("status", "unknown")
        for found in map(labels, records)
        if found.get("version", "").isdecimal()
    }
    if not statuses:
        return missing(release)
    revision, status = max(statuses.items())
    found = f"revision {revision} is {status}"
    if status == "deployed" and revision >= check.min_revision:
        return CheckResult("ok", f"{release}: {found}")
    wanted = "deployed" + (f", revision {check.min_revision} or later" if check.min_revision > 1 else "")
    return CheckResult(
        "waiting" if status.startswith("pending") else "broken",
        f"{release}: {found}",
        (Finding(object=release, field="status", wanted=wanted, found=found),),
        may_arrive=revision < check.min_revision,
    )
