"""Stores what this release writes, for later releases to open. Run it once for each new format:

pytest tests/formats/record.py
"""

import json
from base64 import b64encode
from pathlib import Path

from donegate.bus import stored
from donegate.goal.events import FORMAT
from donegate.rubrics.rubric import GeneratedRubric
from tests.support.manifests import config_map, files, secret, service, workload
from tests.support.model_server import call
from tests.support.scripts import HEALTHY, MODELS, WIRED, Cast, apply, propose, stage

FOLDER = Path(__file__).with_name(f"v{FORMAT}")
STREAMS = ("PRIVATE", "PARTS", "KV_RUBRICS", "GOALS")


def as_line(message):
    headers = {name: value for name, value in message.headers.items() if not name.startswith("Nats-")}
    if message.data.startswith(b"{"):
        body = {"json": json.loads(message.data)}
    else:
        body = {"base64": b64encode(message.data).decode()}
    return json.dumps({"subject": message.subject, "headers": headers} | body) + "\n"


async def test_record(start_stack, model_server, sandbox):
    assert not FOLDER.exists(), "a stored format never changes"
    stack, cast = await start_stack(**MODELS), Cast(model_server)
    for namespace in ("stored-finished", "stored-open"):
        sandbox.kubectl("create", "namespace", namespace)
    cast.planner(propose(HEALTHY, WIRED), propose(HEALTHY, WIRED))
    cast.worker([apply(workload(), service(app="wbe")), stage()], [apply(service()), stage()])
    supplied = files(config_map(a="1"), secret(key="not-a-real-key"))
    finished = await stack.run(
        "Run web", files=supplied, namespace="stored-finished", keep=0, labels={"ticket": "7"}
    )
    checklist = call("checklist", items=[{"text": "Expose it", "status": "pending"}])
    cast.worker([apply(workload()), checklist, call("report_blocked", question="Which port?")])
    unfinished = await stack.run("Run web", namespace="stored-open")
    assert (finished.status, unfinished.status) == ("complete", "blocked")
    rubric = (Path(__file__).parents[1] / "rubrics/ops__scale.json").read_text()
    await stack.client.rubrics.import_(GeneratedRubric.model_validate_json(rubric))

    admin = await stack.nats.bus("admin")
    FOLDER.mkdir()
    with (FOLDER / "store.jsonl").open("w") as file:
        for stream in STREAMS:
            async for message in stored.scan(admin, stream, ">", bulk=stream == "GOALS"):
                file.write(as_line(message))
