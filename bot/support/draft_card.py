"""The card on which staff see an answer before the customer does."""

from datetime import UTC, datetime

from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.slack.workspace import Workspace
from bot.support.handoff_card import (
    EDIT_ACTION,
    HANDOFF_ACTION,
    SAVE_FAQ_ACTION,
    place_of,
    transcript_blocks,
)
from bot.support.records import DraftRecord

DRAFT_TITLE = "A draft answer is waiting"


def draft_name(draft: DraftRecord) -> str:
    return f"draft:{draft['id']}"


def draft_text(draft: DraftRecord) -> str:
    return draft["answer"] or draft["reply"]["private"] or draft["reply"]["text"]


def draft_card(workspace: Workspace, conversation: str, draft: DraftRecord) -> list[Json]:
    place = place_of(workspace, draft["channel"], draft["thread_ts"])
    return [
        blocks.header(DRAFT_TITLE if draft["status"] == "waiting" else "A draft answer"),
        blocks.fields([("Customer", f"<@{draft['user']}>"), ("Where", place)]),
        *transcript_blocks(draft["transcript"], draft["user"], "Before this"),
        *transcript_blocks([[draft["user"], draft["asked"]]], draft["user"], "The question"),
        *draft_blocks(draft),
        blocks.context(_status(draft)),
        *draft_buttons(conversation, draft),
    ]


def draft_blocks(draft: DraftRecord) -> list[Json]:
    """All that the customer would get."""
    reply = draft["reply"]
    labels = [*(button["label"] for button in reply["buttons"]), *reply["suggestions"]]
    extras = {"Source": reply["sources"], "Buttons": labels}
    notes = [f"{name}: {escape(' · '.join(each))}" for name, each in extras.items() if each]
    return [
        blocks.section("*The answer*"),
        *blocks.prose(draft_text(draft))[:20],
        *([blocks.context("\n".join(notes))] if notes and not draft["answer"] else []),
    ]


def draft_buttons(conversation: str, draft: DraftRecord) -> list[Json]:
    value = f"{conversation} {draft['id']}"
    if draft["status"] == "waiting":
        send = blocks.button("Send", f"{HANDOFF_ACTION}:send_draft", value, "primary")
        edit = blocks.button("Edit", f"{EDIT_ACTION}:send_draft", value)
        discard = blocks.button("Discard", f"{HANDOFF_ACTION}:discard_draft", value)
        return blocks.actions([send, edit, discard])
    teaches = draft["answer"] and not draft["reply"]["private"]
    return blocks.actions(
        [blocks.button("Save as an FAQ", SAVE_FAQ_ACTION, value)] if teaches else []
    )


def _status(draft: DraftRecord) -> str:
    opened, staff = blocks.moment(datetime.fromtimestamp(draft["opened"], UTC)), draft["staff"]
    privately = " It is about their order, so only they will." if draft["reply"]["private"] else ""
    return {
        "waiting": f"Waiting since {opened}. The customer has not seen this.{privately} "
        "Replies in this card's thread stay with the team.",
        "sent": f":white_check_mark: Sent unchanged by <@{staff}>.",
        "edited": f":white_check_mark: Edited and sent by <@{staff}>.",
        "discarded": f"Discarded by <@{staff}>. The customer never saw it.",
    }[draft["status"]]
