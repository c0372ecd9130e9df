"""`donegate doctor`: runs each part, and prints what they found."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import AsyncIterator

from pydantic import BaseModel

from donegate.core.payloads import build
from donegate.errors import BadInput
from donegate.goal.scope import NamespaceName
from donegate.jury.panel import configured_panel
from donegate.settings import load_settings
from donegate_cli.console import marked, out, plain
from donegate_cli.doctor import bus, cluster, models
from donegate_cli.doctor.diagnosis import Diagnosis, collect
from donegate_cli.targeting import on_sandbox
from donegate_local import home

Section = tuple[str, list[Diagnosis]]

_MARKS = {"pass": "pass", "warn": "unknown", "fail": "fail", "skip": "note"}


class _Options(BaseModel):
    namespace: NamespaceName | None


def run(namespace: str | None, context: str | None, call_models: bool, as_json: bool) -> int:
    build(_Options, {"namespace": namespace})
    # A permission error on the bus is reported as a result, so it need not be logged too.
    logging.disable(logging.WARNING)
    found = asyncio.run(_run_sections(_sections(namespace, context, call_models), quiet=as_json))
    counts: Counter[str] = Counter(finding.status for finding in found)
    if as_json:
        status = next((status for status in ("fail", "warn") if counts[status]), "pass")
        print(json.dumps({"status": status, "checks": [finding._asdict() for finding in found]}))
    else:
        words = {"pass": "passed", "warn": "with a warning", "fail": "failed", "skip": "not checked"}
        out.print(
            "\n" + ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])
        )
    return 1 if counts["fail"] else 0


async def _run_sections(sections: AsyncIterator[Section], *, quiet: bool) -> list[Diagnosis]:
    found: list[Diagnosis] = []
    async for title, findings in sections:
        if not quiet:
            out.print(f"\n{title}" if found else title, style="bold")
            for finding in findings:
                out.print(marked(_MARKS[finding.status], finding.text, indent=2))
                if finding.fix:
                    out.print(f"    {plain(finding.fix)}", style="dim")
        found += findings
    return found


async def _sections(namespace: str | None, context: str | None, call_models: bool) -> AsyncIterator[Section]:
    try:
        settings = load_settings(context=context)
        # Taking the lock would create the folder. A running stack has already created its store.
        is_local = not settings.nats_url and (settings.home / "nats").exists()
        local = await asyncio.wait_for(home.running_stack(settings.home), 20) if is_local else None
    except (BadInput, OSError) as error:
        fix = "Correct it, and run this again: nothing else was checked."
        text = str(error) or "the local stack is still starting"
        yield "Settings", [Diagnosis("settings", "fail", text, fix)]
        return
    panel = configured_panel(settings)
    on_bus = bus.BusInspector(settings, local)
    yield "Bus", await collect("bus.server", on_bus.findings(panel), bus.FIX, timeout=40)
    if local and local.sandbox and not settings.context:
        settings = on_sandbox(settings)
    on_cluster = cluster.ClusterInspector(settings, namespace, on_bus.setup)
    worker = await collect("cluster.server", on_cluster.worker(), cluster.FIX)
    yield "Cluster", worker + await collect("grader.account", on_cluster.grader(), cluster.GRADER_FIX)
    yield "Models", await models.models(settings, panel, on_bus.setup, call_models)
    yield "Jury", list(models.jury(panel, on_bus.jurors))
