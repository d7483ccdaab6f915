"""The real Slack client against the Web API: what works, and what is refused."""

import aiohttp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slack_sdk.errors import SlackApiError

from bot.standin.faults import Fault, RateLimits
from bot.standin.markup import as_read, as_sent


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **more}}


def actions(*buttons):
    base = {"type": "button", "text": {"type": "plain_text", "text": "Go"}}
    return {"type": "actions", "elements": [base | button for button in buttons]}


async def refusal(call):
    with pytest.raises(SlackApiError) as caught:
        await call
    return caught.value.response


@pytest.mark.parametrize(
    "blocks",
    [
        [section("x" * 3001)],
        [section("")],
        [section("x")] * 51,
        [section("x", emoji=True)],
        [section("x") | {"block_id": "same"}, section("y") | {"block_id": "same"}],
        [actions({"action_id": "same"}, {"action_id": "same"})],
        [actions({"value": "x" * 2001})],
        [actions({"text": {"type": "plain_text", "text": "x" * 76}})],
        [actions()],
        [{"type": "markdown", "text": "x" * 7000}] * 2,
        [{"type": "header", "text": {"type": "mrkdwn", "text": "x"}}],
        [{"type": "image", "alt_text": "x", "slack_file": {"id": "F404"}}],
        [{"type": "marquee"}],
    ],
)
async def test_blocks_past_slacks_limits_are_refused(slack, client, support, blocks):
    response = await refusal(client.chat_postMessage(channel=support.id, text="x", blocks=blocks))

    assert response["error"] == "invalid_blocks"
    assert slack.history(support) == []


async def test_the_bot_posts_only_where_it_and_the_reader_are(slack, client, support):
    public = slack.add_channel("random", with_bot=False)
    private = slack.add_channel("board", private=True, with_bot=False)
    stranger = slack.add_user("Sam Rivera")

    await refusal(client.chat_postMessage(channel=public.id, text="x"))
    await refusal(client.chat_postMessage(channel=private.id, text="x"))
    await refusal(client.chat_postEphemeral(channel=support.id, user=stranger.id, text="x"))

    errors = [call.error for call in slack.refused]
    assert errors == ["not_in_channel", "channel_not_found", "user_not_in_channel"]


async def test_a_stream_clears_the_status_and_cannot_be_edited_midway(
    slack, client, jordan, support
):
    question = await slack.say(jordan, support, "Hello")
    thread = {"channel": support.id, "thread_ts": question.ts}
    await client.assistant_threads_setStatus(
        channel_id=support.id, thread_ts=question.ts, status="is looking"
    )
    assert slack.status(support, question.ts) == "is looking"

    unaddressed = await refusal(client.chat_startStream(**thread))
    recipient = {"recipient_user_id": jordan.id, "recipient_team_id": jordan.team_id}
    started = await client.chat_startStream(**thread, **recipient, markdown_text="One. ")
    stream = {"channel": support.id, "ts": started["ts"]}
    conflict = await refusal(client.chat_update(**stream, text="x"))
    await client.chat_appendStream(**stream, markdown_text="Two.")
    assert slack.replies_to(question) == []
    await client.chat_stopStream(**stream, blocks=[actions({})])
    late = await refusal(client.chat_appendStream(**stream, markdown_text="Three."))

    [answer] = slack.replies_to(question)
    assert (answer.visible_text, answer.buttons[0].label) == ("One. Two.", "Go")
    assert slack.status(support, question.ts) == ""
    assert unaddressed["error"] == "missing_recipient_user_id"
    assert conflict["error"] == "streaming_state_conflict"
    assert late["error"] == "message_not_in_streaming_state"


async def test_a_thread_reads_back_with_metadata_and_without_ephemerals(
    slack, client, jordan, support
):
    question = await slack.say(jordan, support, "Hello")
    thread = {"channel": support.id, "thread_ts": question.ts}
    metadata = {"event_type": "reply", "event_payload": {"id": "1"}}
    await client.chat_postMessage(**thread, text="Public", metadata=metadata)
    await client.chat_postEphemeral(**thread, user=jordan.id, text="Private")

    brief = await client.conversations_replies(channel=support.id, ts=question.ts)
    full = await client.conversations_replies(
        channel=support.id, ts=question.ts, include_all_metadata=True
    )

    assert [message["text"] for message in full["messages"]] == ["Hello", "Public"]
    assert full["messages"][0]["reply_count"] == 1
    assert full["messages"][1]["metadata"] == metadata
    assert "event_payload" not in brief["messages"][1]["metadata"]
    assert len(slack.thread(support, question.ts, jordan)) == 3


async def test_history_pages_newest_first_from_a_given_time(slack, client, jordan, support):
    said = [await slack.say(jordan, support, str(n), deliver=False) for n in range(6)]

    pages = await client.conversations_history(channel=support.id, oldest=said[0].ts, limit=2)

    texts = [[message["text"] for message in page["messages"]] async for page in pages]
    assert texts == [["5", "4"], ["3", "2"], ["1"]]


async def test_scopes_are_announced_and_enforced(slack, client, jordan, support):
    outsider = slack.add_user("Sam Rivera", "sam@example.com", outsider=True)
    assert (await client.users_info(user=jordan.id))["user"]["profile"]["email"] == jordan.email
    assert "email" not in (await client.users_info(user=outsider.id))["user"]["profile"]

    slack.scopes = {"users:read"}

    assert "email" not in (await client.users_info(user=jordan.id))["user"]["profile"]
    assert (await client.auth_test()).headers["x-oauth-scopes"] == "users:read"
    assert (await refusal(client.conversations_list()))["needed"] == "channels:read"
    assert (await refusal(client.auth_test(token="xoxb-wrong")))["error"] == "invalid_auth"


async def test_an_upload_is_shared_and_downloads_only_with_the_token(slack, client, support):
    await client.files_upload_v2(channel=support.id, filename="refunds.csv", content="a,b")

    [file] = slack.history(support)[0].files
    async with aiohttp.ClientSession() as http:
        anonymous = await http.get(file.url)
        known = await http.get(file.url, headers={"Authorization": f"Bearer {slack.bot_token}"})
        assert (anonymous.content_type, await known.read()) == ("text/html", b"a,b")


@pytest.mark.parametrize(
    ("block", "pinged"),
    [
        (section("<!channel> and <@U1>"), ["channel", "U1"]),
        (section("@here"), ["here"]),
        (section("@here", verbatim=True), []),
        (section("&lt;!channel&gt; help@here.com"), []),
        ({"type": "markdown", "text": "@everyone"}, ["everyone"]),
    ],
)
async def test_pings_are_recorded(slack, client, support, block, pinged):
    await client.chat_postMessage(channel=support.id, text="x", blocks=[block])

    assert [ping.target for ping in slack.pings] == pinged


async def test_the_twenty_first_stream_in_a_minute_must_wait(slack, client, jordan):
    slack.api.limits = RateLimits()
    question = await slack.say(jordan, slack.dm(jordan), "Hello")
    thread = {"channel": question.channel.id, "thread_ts": question.ts}
    for _ in range(20):
        await client.chat_startStream(**thread)

    response = await refusal(client.chat_startStream(**thread))

    assert response.status_code == 429
    assert 0 < int(response.headers["Retry-After"]) <= 60


async def test_a_failed_post_is_absent_and_a_cut_one_is_there(slack, client, support):
    slack.faults += [Fault("chat.postMessage", status=500), Fault("chat.postMessage", cut=True)]

    await refusal(client.chat_postMessage(channel=support.id, text="Failed"))
    with pytest.raises(aiohttp.ClientError):
        await client.chat_postMessage(channel=support.id, text="Cut")
    await client.chat_postMessage(channel=support.id, text="Fine")

    assert [message.text for message in slack.history(support)] == ["Cut", "Fine"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"<>&|!.; a", "&lt;", "jo@example.com", "https://example.com/"])))
def test_typed_text_reads_as_it_was_typed(pieces):
    typed = "".join(pieces)

    assert as_read(as_sent(typed, {})) == typed
