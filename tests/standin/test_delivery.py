"""A real Bolt app hears people, over Socket Mode and over signed HTTP."""

import pytest
from aiohttp.test_utils import TestServer as LoopbackServer
from slack_bolt import BoltResponse
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError

from bot.standin.errors import NotPossible


def plain(text):
    return {"type": "plain_text", "text": text}


def field(name, kind, **more):
    element = {"type": kind, "action_id": "value"}
    return {
        "type": "input",
        "block_id": name,
        "label": plain(name.title()),
        "element": element,
    } | more


BUTTONS = [
    {"type": "actions", "elements": [{"type": "button", "text": plain("Go"), "action_id": "go"}]}
]
FORM = {
    "type": "modal",
    "callback_id": "form",
    "title": plain("Return"),
    "submit": plain("Send"),
    "blocks": [
        field("reason", "plain_text_input"),
        field("day", "datepicker", optional=True),
        field("photos", "file_input", optional=True),
    ],
}


@pytest.fixture(params=["socket", "http"])
async def app(request, slack, client):
    app = AsyncApp(client=client, signing_secret=slack.signing_secret)
    if request.param == "http":
        async with LoopbackServer(app.web_app()) as server:
            slack.deliver_to(str(server.make_url("/slack/events")))
            yield app
    else:
        handler = AsyncSocketModeHandler(app, slack.app_token)
        await handler.connect_async()
        await slack.until(lambda: slack.connections)
        yield app
        await handler.close_async()


async def test_typed_text_arrives_in_slacks_markup_and_is_answered(app, slack, jordan, support):
    heard = []

    @app.event("message")
    async def answer(event, say):
        heard.append(event["text"])
        await say("Noted &amp; <https://example.com|filed>", thread_ts=event["ts"])

    question = await slack.say(jordan, support, "a<b & jo@example.com, https://example.com/?a=1&b.")

    assert (await slack.reply_to(question)).visible_text == "Noted & filed"
    assert heard == [
        "a&lt;b &amp; <mailto:jo@example.com|jo@example.com>, <https://example.com/?a=1&amp;b>."
    ]


async def test_a_mention_arrives_twice_and_the_bots_post_comes_back(
    app, slack, client, jordan, support
):
    await slack.say(jordan, support, "@deskhand hello")
    await client.chat_postMessage(channel=support.id, text="Hello")
    await slack.until(lambda: any("bot_id" in d.payload["event"] for d in slack.deliveries))

    first, second = (delivery.payload for delivery in slack.deliveries[:2])
    assert (first["event"]["type"], second["event"]["type"]) == ("message", "app_mention")
    assert first["event"]["ts"] == second["event"]["ts"]
    assert first["event_id"] != second["event_id"]


async def test_an_event_is_retried_until_it_is_acknowledged(app, slack, jordan, support):
    slack.sender.ack_timeout = 0.5
    retries = []

    @app.middleware
    async def refuse_the_first(request):
        retries.append(request.headers.get("x-slack-retry-num", ["0"])[0])
        return BoltResponse(status=200 if len(retries) > 1 else 503)

    await slack.say(jordan, support, "Hello")
    await slack.until(lambda: slack.deliveries[-1].acked)

    assert retries[:2] == ["0", "1"]
    assert not slack.deliveries[0].acked


async def test_a_click_opens_a_form_once_and_the_app_judges_it(app, slack, client, jordan, support):
    submitted = []

    @app.action("go")
    async def open_form(ack, body):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=FORM)

    @app.view("form")
    async def judge(ack, view):
        submitted.append({name: v["value"] for name, v in view["state"]["values"].items()})
        if submitted[-1]["reason"]["value"] == "no":
            await ack(response_action="errors", errors={"reason": "Say more."})
        else:
            await ack()

    await client.chat_postMessage(channel=support.id, text="Card", blocks=BUTTONS)
    click = await slack.click(jordan, slack.history(support)[0], "Go")
    with pytest.raises(NotPossible, match="required"):
        await slack.submit(jordan, {})
    await slack.submit(jordan, {"Reason": "no"})
    assert slack.modal(jordan).errors == {"reason": "Say more."}
    await slack.submit(jordan, {"reason": "Broken", "day": "2027-01-02", "photos": {"a.png": b"1"}})

    assert slack.modal(jordan) is None
    assert submitted[-1]["day"]["selected_date"] == "2027-01-02"
    assert submitted[-1]["photos"]["files"][0]["mimetype"] == "image/png"
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        await client.views_open(trigger_id=click.payload["trigger_id"], view=FORM)


async def test_a_late_trigger_opens_nothing(slack, client, jordan, support):
    slack.trigger_lifetime = -1
    command = await slack.command(jordan, support, "/deskhand")

    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        await client.views_open(trigger_id=command.payload["trigger_id"], view=FORM)


async def test_a_command_is_answered_privately_five_times_at_most(app, slack, jordan, support):
    statuses = []

    @app.command("/deskhand")
    async def answer(ack, respond, command):
        await ack(f"You said {command['text']}")
        statuses.extend([(await respond("More")).status_code for _ in range(6)])

    await slack.command(jordan, support, "/deskhand", "stats")
    await slack.until(lambda: statuses)

    assert statuses == [200] * 5 + [404]
    assert "You said stats" in [m.visible_text for m in slack.history(support, jordan)]
    assert slack.history(support) == []


async def test_a_response_to_a_click_replaces_the_message(app, slack, client, jordan, support):
    @app.action("go")
    async def answer(ack, respond):
        await ack()
        await respond("Gone")

    await client.chat_postEphemeral(channel=support.id, user=jordan.id, text="x", blocks=BUTTONS)
    [message] = slack.history(support, jordan)
    with pytest.raises(NotPossible, match="cannot see"):
        await slack.click(slack.add_user("Sam Rivera"), message, "Go")
    click = await slack.click(jordan, message, "Go")
    await slack.until(lambda: message.visible_text == "Gone")

    assert "message" not in click.payload
    assert message.buttons == []


async def test_opening_the_home_tab_lets_the_app_publish(app, slack, client, jordan):
    @app.event("app_home_opened")
    async def publish(event):
        await client.views_publish(user_id=event["user"], view={"type": "home", "blocks": BUTTONS})

    await slack.open_home(jordan)

    home = await slack.until(lambda: slack.home(jordan))
    assert [button.label for button in home.buttons] == ["Go"]


@pytest.mark.parametrize("app", ["socket"], indirect=True)
async def test_the_app_reconnects_when_told_to(app, slack, jordan, support):
    @app.event("message")
    async def listen():
        pass

    await slack.disconnect()
    await slack.until(lambda: slack.connections)
    await slack.say(jordan, support, "Still there?")

    assert len(slack.calls_to("apps.connections.open")) == 2
    assert slack.deliveries[-1].acked


async def test_only_subscribed_events_are_sent(slack, jordan, support):
    slack.events = {"message.im"}

    await slack.say(jordan, support, "In a channel")
    await slack.say(jordan, slack.dm(jordan), "In private")

    assert {d.payload["event"]["text"] for d in slack.deliveries} == {"In private"}
