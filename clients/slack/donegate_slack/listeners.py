"""Routes what Slack sends. A refusal goes to the person who caused it, and to nobody else."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from donegate.core.objects import Obj
from donegate.errors import DonegateError
from donegate_slack.api import SlackApi
from donegate_slack.blocks import clipped, escaped
from donegate_slack.decisions import Decisions
from donegate_slack.forms import FIRST_FIELD
from donegate_slack.tasks import Tasks

_ANY = re.compile("")


def bolt_app(api: SlackApi, workspace: Obj, tasks: Tasks, decisions: Decisions) -> AsyncApp:
    app = _bare_app(api, workspace)

    @asynccontextmanager
    async def refusals_to(user: str, channel: str, message: Obj) -> AsyncIterator[None]:
        try:
            yield
        except DonegateError as error:
            where = {"user": user, "channel": channel, "thread_ts": message.get("thread_ts")}
            await api.call("chat.postEphemeral", text=escaped(error.message), parse="none", **where)

    async def on_mention(body: Obj, event: Obj) -> None:
        if "bot_id" not in event:
            async with refusals_to(event["user"], event["channel"], event):
                await tasks.on_mention(event, body["event_id"])

    async def on_command(command: Obj, respond: AsyncRespond) -> None:
        try:
            await tasks.on_command(command)
        except DonegateError as error:
            await respond(escaped(error.message))

    async def on_button(body: Obj) -> None:
        async with refusals_to(body["user"]["id"], body["channel"]["id"], body["message"]):
            await decisions.on_button(body)

    async def on_form(body: Obj, ack: AsyncAck) -> None:
        try:
            await decisions.on_form(body)
        except DonegateError as error:
            # The form stays open, so nothing typed is lost.
            await ack(response_action="errors", errors={FIRST_FIELD: clipped(error.message, 1000)})
        else:
            await ack()

    app.event("app_mention")(on_mention)
    app.command(_ANY)(ack=_at_once, lazy=[on_command])
    app.action(_ANY)(ack=_at_once, lazy=[on_button])
    app.view(_ANY)(on_form)
    return app


def _bare_app(api: SlackApi, workspace: Obj) -> AsyncApp:
    # Given the token, Bolt would test it on the first event, and drop that event if the call failed.
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=None, team_id=workspace["team_id"], bot_user_id=workspace["user_id"]
        )

    # A mention is acknowledged only once its goal is stored, so Slack sends again what a crash would lose.
    return AsyncApp(
        client=AsyncWebClient(base_url=api.web.base_url), authorize=authorize, process_before_response=True
    )


async def _at_once(ack: AsyncAck) -> None:
    """Slack waits three seconds for a command or a click, and never sends one again."""
    await ack()
