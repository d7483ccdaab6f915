"""Edit, on a draft or a suggested reply: a form whose submission is a Send with other words."""

import re

import orjson
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.listeners.clicks import Click, Clicks
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.intake import Job, is_direct
from bot.support.draft_card import draft_text
from bot.support.handoff_card import EDIT_ACTION, suggestion_id
from bot.support.records import ConversationRecord, waiting_drafts
from bot.support.slack_bot import read_records
from kb.sentences import clip
from tools.text import mask_cards, printable


def listen_to_edits(app: AsyncApp, clicks: Clicks) -> None:
    bot = clicks.bot

    @app.action(re.compile(f"^{EDIT_ACTION}:"))
    async def edit_button(ack: AsyncAck, body: Json) -> None:
        await ack()
        click = Click.of(body)
        conversation, _, name = click.value.partition(" ")
        record = (await read_records(bot, [conversation])).get(conversation)
        if not await bot.workspace.is_staff(click.user):
            await clicks.tell(click, "Only staff can do that.")
        elif not (record and (reply := _editable(record).get(name))):
            await clicks.tell(click, "That has been dealt with already.")
        else:
            job = Job(kind=click.action, user="", channel=click.channel, thread_ts="", ts=click.ts)
            job |= {"value": name, "surface": click.surface}
            await clicks.open_form(click, _form(orjson.dumps([conversation, job]).decode(), *reply))

    @app.view(EDIT_ACTION)
    async def edit_form(ack: AsyncAck, body: Json, view: Json) -> None:
        conversation, job = orjson.loads(view["private_metadata"])
        if words := mask_cards(printable(blocks.typed(view, "reply"))).strip():
            job |= {"user": body["user"]["id"], "text": words}
            await clicks.queue_form(ack, view, f"in:{conversation}", job)
        else:
            await ack(response_action="errors", errors={"reply": "Write the reply."})


def _editable(record: ConversationRecord) -> dict[str, tuple[str, bool]]:
    """By id: the words, and whether only the customer will see them."""
    direct = is_direct(record["channel"])
    replies = {
        draft["id"]: (draft_text(draft), direct or bool(draft["reply"]["private"]))
        for draft in waiting_drafts(record)
    }
    if (handoff := record["handoff"]) and handoff.get("suggestion"):
        replies[suggestion_id(handoff)] = (handoff["suggestion"], direct)
    return replies


def _form(metadata: str, words: str, is_private: bool) -> Json:
    readers = "Other customers will not see it" if is_private else "Everyone in the channel sees it"
    field = blocks.text_input(
        "reply",
        "Reply",
        hint=f"An edited reply goes out under your name. {readers}.",
        multiline=True,
        max_length=blocks.SECTION_LIMIT,
        value=clip(words, blocks.SECTION_LIMIT),
    )
    return blocks.modal(EDIT_ACTION, "Edit the reply", "Send", metadata, [field])
