"""Wires the Slack bot. It opens a connection to Slack, and listens on no port."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler

from donegate.client import Client
from donegate.core.concurrency import stop
from donegate.core.objects import Obj
from donegate.errors import BadInput, Refused
from donegate.settings import Settings
from donegate_slack.api import BadToken, SlackApi
from donegate_slack.decisions import Decisions
from donegate_slack.listeners import bolt_app
from donegate_slack.mirror import Mirror
from donegate_slack.people import People
from donegate_slack.tasks import Tasks
from donegate_slack.threads import Threads

_BOT_TOKEN = "DONEGATE_SLACK_BOT_TOKEN (xoxb-..., from the app's Install App page)"
_APP_TOKEN = "DONEGATE_SLACK_APP_TOKEN (xapp-..., an app-level token with connections:write)"


@asynccontextmanager
async def serving(client: Client, settings: Settings) -> AsyncIterator[str]:
    """Yields a line for the operator. The client must be an approver."""
    bot_token, app_token = _tokens(settings)
    api = SlackApi(bot_token, settings.slack_api_url, settings.slack_interval)
    workspace = await _with_token(_BOT_TOKEN, api, "auth.test")
    # Left to ask for this itself, the socket client would try a bad token for ever.
    socket = await _with_token(_APP_TOKEN, api, "apps.connections.open", app_token=app_token)
    threads, people = Threads(api, workspace["user_id"]), People(api, workspace, settings)
    app = bolt_app(api, workspace, Tasks(client, api, threads, people), Decisions(client, api, people))
    mirror = Mirror(client, threads, settings.retry_delay)
    await mirror.subscribe()
    async with AsyncExitStack() as exits:
        exits.push_async_callback(stop, asyncio.create_task(mirror.run()))
        connection = AsyncSocketModeHandler(app, app_token).client
        exits.push_async_callback(connection.close)
        connection.wss_uri = socket["url"]
        await connection.connect()  # type: ignore[no-untyped-call]
        yield _introduction(workspace, settings)


def _tokens(settings: Settings) -> tuple[str, str]:
    given = {_BOT_TOKEN: settings.slack_bot_token, _APP_TOKEN: settings.slack_app_token}
    tokens = {name: token.get_secret_value().strip() if token else "" for name, token in given.items()}
    if missing := [name for name, token in tokens.items() if not token]:
        raise BadInput(f"The Slack bot needs {' and '.join(missing)}.")
    return tokens[_BOT_TOKEN], tokens[_APP_TOKEN]


async def _with_token(setting: str, api: SlackApi, method: str, **arguments: str) -> Obj:
    try:
        return await api.call(method, **arguments)
    except (BadToken, Refused) as error:
        raise BadInput(f"{error.message}. Check {setting}.") from None


def _introduction(workspace: Obj, settings: Settings) -> str:
    who = f"Slack: @{workspace['user']} in {workspace['team']}"
    if count := len(settings.slack_approvers):
        return f"{who}, with {count} approver{'s' * (count > 1)}"
    return f"{who}. Nobody can decide there until DONEGATE_SLACK_APPROVERS lists someone."
