import json

import pytest

from donegate.bus.routing import Subject
from donegate.core.objects import Data
from donegate.errors import BadInput


class Question(Data):
    number: int = 1


async def test_a_typed_handler_gets_its_model_and_subject(nats):
    async def answer(subject: Subject, question: Question):
        return {"subject": subject, "number": question.number}

    service = await nats.service("planner")
    service.answer("donegate.query.*", answer)
    await nats.start(service)
    bus, subject = await nats.bus("subscriber"), "donegate.query.list"
    as_text = {"content-type": "text/plain"}
    assert await bus.request(subject, {"number": 2}, headers=as_text) == {"subject": subject, "number": 2}
    assert json.loads((await bus.request_raw(subject, b"")).data)["number"] == 1
    with pytest.raises(BadInput, match=r"^number: ") as refused:
        await bus.request(subject, {"number": "hunter2"})
    assert "hunter2" not in refused.value.message
