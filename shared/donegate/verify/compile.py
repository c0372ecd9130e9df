"""Finds what is wrong with criteria before any work starts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from donegate.checks.types.valid.promql import promql_problem
from donegate.cluster.errors import UnknownKind
from donegate.core.masking import mask
from donegate.core.objects import MASK, dig
from donegate.criteria.check_types import Can, Expr, HelmCheck, Http, LogsCheck, Matches, ObjectTarget, Promql
from donegate.criteria.criterion import Criterion
from donegate.criteria.reach_type import Reach
from donegate.errors import BadInput
from donegate.k8s.selectors import parse_selector
from donegate.verify.cel_process import CEL

if TYPE_CHECKING:
    from donegate.verify.feeds import Source

Path = tuple[str | int, ...]


def in_namespace(criteria: Sequence[Criterion], namespace: str) -> list[Criterion]:
    """Fills in every namespace that was left out."""
    return [
        criterion.model_copy(
            update={
                "check": criterion.check and criterion.check.in_namespace(namespace),
                "evidence": tuple(
                    item.in_namespace(namespace) if isinstance(item, ObjectTarget) else item
                    for item in criterion.evidence
                ),
            }
        )
        for criterion in criteria
    ]


async def problems(criteria: Sequence[Criterion], reader: Source) -> list[str]:
    """A kind that the cluster lacks is fine where a criterion asks for its CustomResourceDefinition."""
    repeated = [name for name, count in Counter(criterion.id for criterion in criteria).items() if count > 1]
    found = [f"{name}: more than one criterion has this id" for name in repeated]
    promised = _promised_kinds(criteria)
    unknown: dict[tuple[str, str | None], str] = {}
    for criterion in criteria:
        found += [f"{criterion.id}: {'.'.join(map(str, path))}: {why}" for path, why in flaws(criterion)]
        for target in (criterion.check, *criterion.evidence):
            if isinstance(target, ObjectTarget) and target.kind.lower().partition(".")[0] not in promised:
                key = (target.kind, target.api_version)
                if key not in unknown:
                    unknown[key] = await _why_unknown(*key, reader)
                if unknown[key]:
                    found.append(f"{criterion.id}: {unknown[key]}")
    return found


async def _why_unknown(kind: str, api_version: str | None, reader: Source) -> str:
    try:
        await reader.kind(kind, api_version)
    except UnknownKind as error:
        return error.message
    return ""


def _promised_kinds(criteria: Sequence[Criterion]) -> set[str]:
    promised = set()
    for check in (criterion.check for criterion in criteria):
        if isinstance(check, ObjectTarget) and check.kind.lower().startswith(
            ("crd", "customresourcedefinition")
        ):
            plural = (check.name or "").partition(".")[0]
            promised |= {plural, plural.removesuffix("s"), plural.removesuffix("es"), plural[:-3] + "y"}
            if isinstance(check, Matches):
                promised.add(str(dig(check.fields, "spec", "names", "kind")).lower())
    return promised


def flaws(criterion: Criterion) -> Iterator[tuple[Path, str]]:
    """What can be told without a cluster, each with the path of its field."""
    check = criterion.check
    for index, item in enumerate(criterion.evidence):
        if isinstance(item, ObjectTarget):
            yield from _of_selector(("evidence", index), item.selector)
    if isinstance(check, ObjectTarget):
        yield from _of_selector(("check",), check.selector)
        if check.name is None and check.kind.lower() in ("secret", "secrets"):
            yield ("check", "selector"), "Secrets are read only by name"
    if isinstance(check, Matches) and _states_a_secret(check):
        yield (
            ("check", "fields"),
            f"a secret value cannot be compared; write {MASK} to ask only that it is set",
        )
    if isinstance(check, Reach):
        yield from _of_selector(("check", "from"), check.source.selector if check.source else None)
        yield from _of_selector(("check", "to"), check.to.selector)
    if isinstance(check, Expr) and (why := CEL.problem(check.expect, "self", "before")):
        yield ("check", "expect"), why
    if isinstance(check, LogsCheck) and check.pattern and (why := CEL.search(check.pattern, "").detail):
        yield ("check", "pattern"), f"not an RE2 expression: {why}"
    if isinstance(check, HelmCheck):
        yield from _of_selector(("check",), f"name={check.release}", "release")
    if isinstance(check, Http) and ".." in check.path.partition("?")[0].split("/"):
        yield ("check", "path"), "must not contain .."
    if isinstance(check, Can) and check.verb != check.verb.lower():
        yield ("check", "verb"), "RBAC's verbs are lower case, such as get, list or create"
    if isinstance(check, Promql):
        yield from _of_query(check)


def _states_a_secret(check: Matches) -> bool:
    """It would also be published with the criterion."""
    kind = "Secret" if check.kind.lower() in ("secret", "secrets") else check.kind
    stated = {"apiVersion": "v1", "kind": kind} | check.fields
    return mask(stated) != stated


def _of_selector(path: Path, selector: str | None, field: str = "selector") -> Iterator[tuple[Path, str]]:
    try:
        parse_selector(selector or "")
    except BadInput as error:
        yield (*path, field), error.message


def _of_query(check: Promql) -> Iterator[tuple[Path, str]]:
    if why := promql_problem(check.query):
        yield ("check", "query"), f"not PromQL: {why}"
    if check.expect and (why := CEL.problem(check.expect, "value", "labels")):
        yield ("check", "expect"), why
