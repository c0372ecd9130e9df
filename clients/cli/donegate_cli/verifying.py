"""Implements `donegate verify`, which runs the grader's checks after any deployment tool."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import monotonic

from donegate.checks.context import GoalContext
from donegate.core import duration
from donegate.core.masking.known import masking_scope
from donegate.core.masking.learning import learn
from donegate.criteria.criterion import Criterion
from donegate.criteria.outcomes import Outcome, verdict
from donegate.errors import BadInput, Unavailable
from donegate.goal.usage import Usage
from donegate.goal.view.failures import grouped
from donegate.manifests.place import Placed, place
from donegate.manifests.read import Manifest, read_manifests
from donegate.review.criterion import review_panel
from donegate.settings import Settings, load_settings
from donegate.verify.compile import in_namespace, validate_criteria
from donegate.verify.dump import Dump, Source
from donegate.verify.manifest_context import context_for
from donegate.verify.rubric_file import Rubric, read_rubric, write_rubric
from donegate.verify.verifier import Verifier
from donegate.verify.waiver_input import annotated_waivers
from donegate_cli import verify_report
from donegate_cli.console import say
from donegate_cli.input_files import parse_assignments, read_paths
from donegate_cli.suspected_causes import SuspectedCauses

_EXIT_CODES = {"pass": 0, "fail": 1, "unknown": 3}
# Even `--timeout 0` has to read the cluster once.
_MIN_READ_TIMEOUT = 5.0
_DATA_FIELDS = ("data", "binaryData", "stringData")


@dataclass(frozen=True)
class VerifyOptions:
    rubric: str | None
    files: list[str]
    namespace: str | None
    timeout: str
    wait: bool
    strict: bool
    assignments: list[str]
    dump: str | None
    print_rubric: bool
    as_json: bool
    junit: str | None
    context: str | None


def run(request: VerifyOptions) -> int:
    if request.rubric is None and not request.files:
        raise BadInput("give a rubric file, or manifests with -f")
    for option, path in (("--from", request.dump), ("--junit", request.junit)):
        if path == "":
            raise BadInput(f"{option} was given an empty path")
    if [request.rubric, request.dump, *request.files].count("-") > 1:
        raise BadInput("only one input can come from standard input")
    settings = load_settings(context=request.context, fail_early=False if request.wait else None)
    with masking_scope():
        return asyncio.run(_run(request, duration.option("--timeout", request.timeout), settings))


async def _run(request: VerifyOptions, timeout: float, settings: Settings) -> int:
    began = monotonic()
    # Mistakes in the input are reported even where there is no cluster.
    written = _read_rubric(request)
    manifests = read_manifests(read_paths(request.files), deployed=True)
    for manifest in manifests:
        learn(manifest.obj)
    if request.files and not manifests:
        raise BadInput(f"{', '.join(request.files)}: no Kubernetes objects found")
    if written and not (written.criteria or manifests):
        raise BadInput(f"{request.rubric} has only waivers: add criteria, or give manifests with -f")
    if written and request.print_rubric and not manifests:
        sys.stdout.write(write_rubric(written))
        return 0
    async with AsyncExitStack() as stack:
        source: Source
        if request.dump is None:
            source = await _cluster(settings, stack)
        else:
            source = Dump(read_paths([request.dump]))
        connected = monotonic()
        async with _read_timeout(max(timeout, _MIN_READ_TIMEOUT)):
            rubric, placed = await _whole_rubric(written, manifests, request.namespace, source, settings)
            if request.print_rubric:
                sys.stdout.write(write_rubric(rubric))
                return 0
            # With --wait, a missing CRD may still be installed.
            is_strict = settings.fail_early and not isinstance(source, Dump)
            if written and is_strict and (found := await validate_criteria(written.criteria, source)):
                raise BadInput("\n".join(f"{request.rubric}: {problem}" for problem in found[:10]))
        verifier = await stack.enter_async_context(Verifier(source, settings))
        # The objects of a rubric's criteria have no manifests, so their live annotations count.
        context = replace(
            context_for(placed),
            strict=request.strict,
            waivers=rubric.waivers or (),
            reads_live_waivers=bool(written and written.criteria),
        )
        usage: tuple[Usage, ...] = ()
        if isinstance(source, Dump):
            final = await verifier.once(rubric.criteria, context, is_final=True)
            outcomes = [o.model_copy(update={"waiting": False}) for o in final]
        else:
            left = timeout - (monotonic() - connected)
            outcomes = await verifier.settle(
                rubric.criteria, context, left, _progress_printer(), min_read_timeout=_MIN_READ_TIMEOUT
            )
            # A juror that is known only by name can be reached only over a bus.
            panel = {name: model for name, model in review_panel(settings).items() if model}
            if manifests and panel:
                from donegate_cli.verify_review import reviewed

                recheck = partial(_recheck, verifier, rubric.criteria, context, timeout)
                rubric, outcomes, usage = await reviewed(rubric, outcomes, recheck, source, panel, settings)
    status = verdict((criterion.id for criterion in rubric.criteria), outcomes)
    report = verify_report.VerifyReport(rubric, outcomes, status, monotonic() - began, usage)
    (verify_report.print_json if request.as_json else verify_report.print_table)(report)
    if request.junit is not None:
        verify_report.write_junit(report, request.junit)
    return _EXIT_CODES[status]


async def _recheck(
    verifier: Verifier,
    criteria: Sequence[Criterion],
    context: GoalContext,
    timeout: float,
    earlier: Sequence[Outcome],
) -> list[Outcome]:
    context = replace(context, earlier=tuple(earlier))
    return await verifier.settle(criteria, context, timeout, min_read_timeout=_MIN_READ_TIMEOUT)


@asynccontextmanager
async def _read_timeout(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise Unavailable(
            f"The cluster did not answer in {seconds:g}s. Use a longer --timeout to wait more."
        ) from None


def _read_rubric(request: VerifyOptions) -> Rubric | None:
    if request.rubric is None:
        return None
    parameters = parse_assignments("--set", request.assignments)
    if Path(request.rubric).is_dir():
        raise BadInput(f"{request.rubric} is a folder, not a rubric; for manifests, use -f {request.rubric}")
    [(source, text)] = read_paths([request.rubric]).items()
    return read_rubric(
        text, source, namespace=request.namespace, default_namespace=None, parameters=parameters
    )


async def _whole_rubric(
    written: Rubric | None, manifests: list[Manifest], asked: str | None, source: Source, settings: Settings
) -> tuple[Rubric, list[Placed]]:
    namespace = asked or (written and written.namespace) or source.default_namespace
    criteria = in_namespace(written.criteria, namespace) if written else []
    waivers = list(written.waivers or ()) if written else []
    placed = await place(manifests, source.kind, asked, namespace)
    if placed:
        waivers += [waiver for item in placed for waiver in annotated_waivers(item.obj, item.source)]
        criteria += await _derive(placed, source, settings)
    if not criteria:
        raise BadInput(
            "there is nothing to verify: the manifests are all hooks that a deployment does not run"
        )
    return Rubric(
        objective=written.objective if written else "",
        namespace=namespace,
        criteria=tuple(criteria),
        waivers=tuple(waivers) or None,
    ), placed


async def _derive(placed: list[Placed], source: Source, settings: Settings) -> list[Criterion]:
    from donegate.manifests.derive import derive_after_deployment
    from donegate.manifests.facts import ClusterFacts, gather_facts

    if isinstance(source, Dump):
        return derive_after_deployment(placed, ClusterFacts(settings=settings))
    # The manifests are already applied, so any of these may have changed since its pods started.
    # One without data is a placeholder that a controller fills in, often after its own pod has started.
    configs = [
        item.ref
        for item in placed
        if item.ref.kind in ("ConfigMap", "Secret") and any(map(item.obj.get, _DATA_FIELDS))
    ]
    return derive_after_deployment(placed, await gather_facts(source, placed, configs, settings))


async def _cluster(settings: Settings, stack: AsyncExitStack) -> Source:
    # Importing an HTTP client takes time that a dump does not need.
    from donegate.cluster.api import connect
    from donegate.cluster.reader import Reader

    return Reader(await stack.enter_async_context(await connect(settings.kubeconfig, settings.context)))


def _progress_printer() -> Callable[[list[Outcome]], None]:
    """Returns a callback that prints each new reason for waiting once."""
    said: set[str] = set()
    causes = SuspectedCauses()

    def print_progress(outcomes: list[Outcome]) -> None:
        distinct = (one.outcome for one in grouped(outcomes))
        new = dict.fromkeys(
            o.reason for o in distinct if (o.outcome == "fail" or o.waiting) and o.reason not in said
        )
        said.update(new)
        for reason in list(new)[:5]:
            say("waiting", reason)
        causes.print_new(outcomes)

    return print_progress
