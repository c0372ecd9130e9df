"""`helm`: the release's latest revision is deployed. It reads only the labels of Helm's records."""

from dataclasses import replace

from donegate.checks.check_type import CheckType
from donegate.checks.context import CheckContext
from donegate.checks.probes import HelmRevisionsProbe
from donegate.checks.results import CheckResult, broken
from donegate.checks.selection import missing
from donegate.checks.server_warnings import server_warnings
from donegate.core.objects import Ref
from donegate.criteria.check_types import HelmCheck
from donegate.goal.writes import RELEASE
from donegate.k8s.fields import labels
from donegate.k8s.selectors import selector_error


def helm(check: HelmCheck, context: CheckContext) -> CheckResult:
    release = f"Helm release {check.namespace}/{check.release}"
    records = context.ask(HelmRevisionsProbe(check.namespace or "", check.release))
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
        ref = Ref(api_version=RELEASE, kind="Release", namespace=check.namespace, name=check.release)
        admissions = (one for one in context.goal.recorded.admissions.values() if one.release == ref)
        return replace(server_warnings(*admissions), reason=f"{release}: {found}")
    wanted = "deployed" + (f", revision {check.min_revision} or later" if check.min_revision > 1 else "")
    is_old = revision < check.min_revision
    result = broken("helm/deployed", release, "status", wanted, found, may_be_applied_soon=is_old)
    return replace(result, state="waiting") if status.startswith("pending") else result


CHECK = CheckType(
    helm,
    validate=lambda check, cel: {"release": selector_error(f"name={check.release}")},
    is_progressing=lambda objects: True,
)
