"""A streamed message that must be replaced leaves no half answer behind."""

import pytest

from bot.queue.lanes import Batch
from bot.slack.posts import post, send


@pytest.mark.parametrize("stopped_by_slack", [False, True])
async def test_half_an_answer_gives_way_to_the_whole(shop, stopped_by_slack):
    slack, direct, api = shop.slack, shop.slack.dm(shop.jordan), shop.desk.workspace.api
    question = await slack.say(shop.jordan, direct, "Well?", deliver=False)
    half = await api.call(
        "chat.startStream", channel=direct.id, thread_ts=question.ts, markdown_text="It is "
    )
    if stopped_by_slack:
        await api.call("chat.stopStream", channel=direct.id, ts=half["ts"])
    whole = post(direct.id, "It costs $24.", None, question.ts) | {"stream": {"ts": half["ts"]}}
    send(batch := Batch(), "test", "whole", whole)
    await shop.service.bot.workers.push(batch)
    await shop.idle()
    [reply] = slack.thread(direct, question.ts)[1:]
    assert (reply.visible_text, reply.streaming) == ("It costs $24.", False)
    assert reply.streamed is not stopped_by_slack
