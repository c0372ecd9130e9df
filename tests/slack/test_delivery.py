"""Retries, restarts, outages and rate limits."""

import asyncio
import signal
from subprocess import PIPE

import pytest
from pydantic import SecretStr

from donegate.errors import BadInput
from donegate_slack.api import SlackApi
from tests.slack.asking import ask, config_map, only_goal
from tests.slack.workspace import BOT_TOKEN, CHANNEL, DEVELOPER, ONCALL
from tests.support.model_server import call
from tests.support.stack import DONEGATE, donegate


async def test_retries_take_effect_once(slack, bot, stack, namespace):
    # In a thread that people began, a late retry could pass for an amendment.
    thread = slack.write(ONCALL, "checkout is down")["ts"]
    await slack.mention(ONCALL, f"-n {namespace}", thread, files=[slack.upload("flags.json", config_map())])
    request = slack.last_event
    await slack.sees(thread, "Revision 1")
    await slack.mention(ONCALL, thread=thread, files=[slack.upload("more.json", config_map("more"))])
    amendment = slack.last_event
    await slack.click(ONCALL, "Confirm", await slack.sees(thread, "Revision 2"))
    await slack.retry(request)
    await slack.sees(thread, "✔ Complete")
    await slack.retry(request)
    await slack.retry(amendment)
    assert (await stack.types((await only_goal(stack)).id)).count("AmendmentRequested") == 1
    assert not slack.whispers


async def test_a_command_leaves_one_thread_or_none(slack, scripted, model_server):
    model_server.always(call("answer", text="Three."))
    await slack.command(DEVELOPER, "how many nodes?", channel="CELSEWHERE")
    assert "invite me" in await slack.whisper_to(DEVELOPER)
    await slack.command(DEVELOPER, "-n Not_A_Namespace how many nodes?")
    assert "namespace" in await slack.whisper_to(DEVELOPER)
    assert not slack.messages

    await slack.command(DEVELOPER, "how many nodes?", trigger="same")
    thread = (await slack.until(lambda: slack.messages))[0]["ts"]
    await slack.sees(thread, "Three.")
    await slack.command(DEVELOPER, "how many nodes?", trigger="same")
    await slack.until(lambda: slack.calls.count("chat.delete") == 2)
    assert [one["ts"] for one in slack.messages if "thread_ts" not in one] == [thread]
    await only_goal(scripted)


async def test_a_restart_catches_up_and_posts_nothing_twice(slack, start_bot, stack, namespace):
    bot = await start_bot(stack)
    thread = await ask(slack, namespace)
    await slack.sees(thread, "Revision 1")
    await bot.aclose()
    assert (await stack.approve(await only_goal(stack))).status == "complete"

    await start_bot(stack)
    await slack.sees(thread, "approved revision 1")
    await slack.sees(thread, "► Complete")
    assert slack.calls.count("chat.postMessage") == 3
    await slack.refresh_connection()
    await slack.click(ONCALL, "Undo")
    await slack.sees(thread, "Undo these changes?")


@pytest.mark.parametrize("fault", [429, 500, "lost", "internal_error", "token_revoked"])
async def test_a_failed_call_is_made_good_exactly_once(slack, bot, namespace, fault):
    slack.faults["chat.postMessage"].append(fault)
    slack.faults["chat.update"].append(fault)
    thread = await ask(slack, namespace)
    await slack.click(ONCALL, "Confirm")
    await slack.sees(thread, "► Complete")
    await slack.sees(thread, "approved revision 1")
    assert len(slack.thread(thread)) == 3
    assert not slack.too_early


async def test_a_thread_that_cannot_be_written_holds_up_no_other(slack, bot, stack, namespace):
    files = {"flags.json": config_map()}
    await stack.propose(files=files, namespace=namespace)
    await stack.propose(
        files=files, namespace=namespace, labels={"slack.channel": "CLEFT", "slack.thread": "1.1"}
    )
    await slack.sees(await ask(slack, namespace), "Revision 1")
    assert "not_in_channel" in slack.rejected
    assert slack.calls.count("chat.postMessage") == 2


async def test_posts_to_one_channel_wait_their_turn(slack):
    slack.channels.add("COTHER")
    api = SlackApi(BOT_TOKEN, f"{slack.url}/api/", interval=3600)
    await api.call("chat.postMessage", channel=CHANNEL, text="first")
    waiting = asyncio.create_task(api.call("chat.postMessage", channel=CHANNEL, text="second"))
    for _ in range(3):
        await api.call("users.info", user=ONCALL)
    await api.call("chat.postMessage", channel="COTHER", text="elsewhere")
    waiting.cancel()
    assert [message["text"] for message in slack.messages] == ["first", "elsewhere"]


@pytest.mark.parametrize("token", ["slack_bot_token", "slack_app_token"])
@pytest.mark.parametrize("value", [None, SecretStr("xoxb-wrong")])
async def test_a_missing_or_wrong_token_is_named(start_bot, start_stack, token, value):
    with pytest.raises(BadInput, match=f"DONEGATE_{token.upper()}") as raised:
        await start_bot(await start_stack(services=()), **{token: value})
    assert "xoxb-wrong" not in raised.value.message


async def test_approvers_are_ids_and_not_names(slack_settings):
    done = await donegate("serve", "slack", DONEGATE_SLACK_APPROVERS="@oncall")
    assert (done.returncode, "Copy member ID" in done.stderr) == (2, True)


async def test_serve_slack(slack, slack_settings, stack, namespace, monkeypatch):
    monkeypatch.setenv("DONEGATE_NATS_URL", stack.nats.url("slack"))
    process = await asyncio.create_subprocess_exec(DONEGATE, "serve", "slack", stderr=PIPE)
    try:
        await slack.sees(await ask(slack, namespace), "Revision 1")
    finally:
        process.send_signal(signal.SIGTERM)
        _, said = await process.communicate()
    assert "Slack: @donegate in Example, with 2 approvers" in said.decode()
    assert not [word for word in ("xoxb-", "xapp-", "Traceback", "Unclosed") if word in said.decode()]
    assert process.returncode == 0
