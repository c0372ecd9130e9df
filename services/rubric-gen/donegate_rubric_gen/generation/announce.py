"""Publishes a RubricGenerated event for each new version."""

from donegate.bus.connection import Bus
from donegate.bus.wire import cloud_event
from donegate.core import clock
from donegate.rubrics.messages import GENERATED, RubricGenerated
from donegate.rubrics.names import token
from donegate.rubrics.rubric import GeneratedRubric


async def announce(bus: Bus, rubric: GeneratedRubric) -> None:
    provenance = rubric.provenance
    event = RubricGenerated(
        agent=rubric.agent,
        action=rubric.action,
        version=rubric.version,
        status=provenance.status,
        provenance=provenance,
    )
    subject = f"{token(rubric.agent)}.{token(rubric.action)}"
    id = f"{subject}.{rubric.version}"
    headers = cloud_event("RubricGenerated", id, "rubric-gen", subject, clock.now()) | {"Nats-Msg-Id": id}
    await bus.store(GENERATED, event.model_dump_json().encode(), headers)
