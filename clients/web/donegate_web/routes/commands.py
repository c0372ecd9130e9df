"""A route for every command on the bus, with that command's own fields."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field, create_model

from donegate.core.objects import Data
from donegate.errors import BadInput
from donegate.goal import commands as c
from donegate.goal.state import Status
from donegate_web.backend import Back, Caller
from donegate_web.guard import Person

router = APIRouter(tags=["Orders"])

_SUMMARIES = {
    "approve": "Approve a revision",
    "edit": "Replace a proposal's criteria",
    "reject": "Send a proposal back, with feedback",
    "dismiss": "Drop a proposal",
    "amend": "Change a goal's words, files, criteria or scope",
    "reply": "Answer a blocked goal, or speak in a chat",
    "pause": "Begin no more writes",
    "resume": "Go on after a pause",
    "clear": "End a goal, and leave the cluster as it is",
    "undo": "Ask for the diff that would restore what the goal changed",
    "confirm": "Accept or decline an offered diff",
}


class Named(Data):
    by: c.Name | None = Field(None, description="Your name, for the log. Ignored where a proxy gives names")


class Signed(Named):
    request_id: c.Name | None = Field(None, description="Repeated with the same id, it takes effect once")


class SignedWithRubric(Signed):
    rubric: str | None = Field(None, description="The text of a rubric file, in place of `criteria`")


class Accepted(Data):
    """The order is stored."""

    goal_id: str
    status: Status


def _body_of(command: type[BaseModel]) -> Any:
    own: dict[str, Any] = {
        name: Annotated[field.annotation, field]
        for name, field in command.model_fields.items()
        if name not in ("goal_id", "upload", "lease", *Signed.model_fields)
    }
    base = SignedWithRubric if issubclass(command, c.Materials) else Signed
    return create_model(command.__name__, __base__=base, __doc__=command.__doc__, **own)


async def _fields(body: Signed, person: Person) -> dict[str, Any]:
    try:
        body.model_dump_json()
    except ValueError:
        raise BadInput("the request holds text that is not valid Unicode") from None
    fields = dict(body) | {"by": person.signature(body.by)}
    if (text := fields.pop("rubric", None)) is None:
        return fields
    if fields["criteria"]:
        raise BadInput("give a rubric or criteria, not both")

    def read() -> dict[str, Any]:
        from donegate.verify.rubric_file import read_rubric

        # Where neither names a namespace, the planner gives the checks the goal's.
        rubric = read_rubric(text, "rubric", namespace=fields.get("namespace"), default_namespace=None)
        placed = {"namespace": rubric.namespace} if "namespace" in fields else {}
        return {"criteria": rubric.criteria} | placed

    return fields | await asyncio.to_thread(read)


async def _accepted(back: Back, goal_id: str) -> Accepted:
    return Accepted(goal_id=goal_id, status=(await back.logs.of(goal_id)).goal.status)


Submit = _body_of(c.Submit)


@router.post("/goals", status_code=201, summary="Submit a task, files, or both")
async def submit(back: Back, person: Caller, body: Submit, response: Response) -> Accepted:  # type: ignore[valid-type]
    goal_id = await back.client.submit(**await _fields(body, person))
    response.headers["Location"] = f"/api/goals/{goal_id}"
    return await _accepted(back, goal_id)


@router.post("/goals/{goal_id}/delete", status_code=204, summary="Remove a goal and its files")
async def delete(back: Back, person: Caller, goal_id: c.GoalId, body: Named = Named()) -> None:  # noqa: B008
    await back.client.delete(goal_id, by=person.signature(body.by))


def _add_route(name: str, model: Any) -> None:
    # Where every field has a default, the body may be left out.
    empty = ... if any(field.is_required() for field in model.model_fields.values()) else model()

    @router.post(f"/goals/{{goal_id}}/{name}", name=name, summary=_SUMMARIES.get(name))
    async def order(back: Back, person: Caller, goal_id: c.GoalId, body: model = empty) -> Accepted:
        await getattr(back.client, name)(goal_id, **await _fields(body, person))
        return await _accepted(back, goal_id)


for _name, _command in c.COMMANDS.items():
    _add_route(_name, _body_of(_command))
