"""Buttons and forms. Each is an approver's order, about the very message that they saw."""

from dataclasses import dataclass
from typing import Any

from donegate.client import Client
from donegate.core.objects import Obj
from donegate.errors import Refused
from donegate.goal import events as e
from donegate.goal.evolve import fold
from donegate.goal.state import Goal
from donegate_slack import forms
from donegate_slack.api import SlackApi
from donegate_slack.people import People, SlackUser


@dataclass(frozen=True)
class Click:
    person: SlackUser
    request_id: str
    goal: Goal
    events: list[e.Event]
    position: int

    @property
    def order(self) -> dict[str, Any]:
        return {"goal_id": self.goal.id, "by": self.person.by, "request_id": self.request_id}

    @property
    def is_repeat(self) -> bool:
        return any(id == self.request_id for _, _, id in self.goal.request_ids)

    def on[Open: e.Event](self, current: Open | None) -> Open:
        """A message's buttons go a moment after it is settled, so a click may be late."""
        if current is None or current.position != self.position:
            raise Refused(f"That is no longer open: the goal is now {self.goal.status}.")
        return current


@dataclass(frozen=True)
class Decisions:
    client: Client
    api: SlackApi
    people: People

    async def on_button(self, body: Obj) -> None:
        action = body["actions"][0]
        click = await self._click(body, action["value"], f"{body['user']['id']}-{action['action_ts']}")
        if click.is_repeat:
            return
        client, goal = self.client, click.goal
        match name := action["action_id"]:
            case "confirm" | "confirm_via_git":
                revision = click.on(goal.proposal).revision
                self.people.require_second_person(click.person, click.events)
                await client.approve(revision=revision, via_git=name == "confirm_via_git", **click.order)
            case "edit" | "reject":
                form = (forms.editor if name == "edit" else forms.rejection)(goal, click.on(goal.proposal))
                await self.api.call("views.open", trigger_id=body["trigger_id"], view=form)
            case "dismiss":
                click.on(goal.proposal or goal.blocker)
                await client.dismiss(
                    revision=goal.proposal.revision if goal.proposal else None, **click.order
                )
            case "allow":
                await client.reply(allow=click.on(goal.blocker).needs, **click.order)
            case "retry" | "reply_via_git":
                click.on(goal.blocker)
                await client.reply(via_git=name == "reply_via_git", **click.order)
            case "accept" | "decline":
                await client.confirm(offer=click.on(goal.offer).offer, accept=name == "accept", **click.order)
            case "undo":
                if goal.status == "active":
                    await client.pause(**click.order)
                await client.undo(**click.order)
            case "pause" | "resume" | "clear":
                await getattr(client, name)(**click.order)

    async def on_form(self, body: Obj) -> None:
        view = body["view"]
        click = await self._click(body, view["private_metadata"], view["id"])
        if click.is_repeat:
            return
        proposal = click.on(click.goal.proposal)
        if view["callback_id"] == "edit":
            criteria = forms.edited(view, click.goal, proposal)
            await self.client.edit(revision=proposal.revision, criteria=criteria, **click.order)
        else:
            await self.client.reject(revision=proposal.revision, feedback=forms.typed(view), **click.order)

    async def _click(self, body: Obj, value: str, request_id: str) -> Click:
        person = await self.people.approver(body["user"]["id"])
        goal_id, position = value.split()
        events = await self.client.events(goal_id)
        goal = fold(events)
        assert goal
        return Click(person, request_id, goal, events, int(position))
