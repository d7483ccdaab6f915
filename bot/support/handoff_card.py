"""The card that asks the team to look after a conversation."""

import hashlib
from datetime import UTC, datetime

from agent.routing.escalation import URGENT
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.slack.intake import is_direct
from bot.slack.workspace import Workspace
from bot.support.records import ConversationRecord, HandoffRecord, is_open
from tools.text import one_line

HANDOFF_ACTION = "handoff"
EDIT_ACTION = "edit"
SAVE_FAQ_ACTION = "learn:handoff"
REASONS = {
    "asked": "Asked for a person",
    "unanswered": "The documents did not answer their question",
    "problem": "Has a problem that the bot cannot fix",
    "order_not_found": "Their order could not be found",
    "orders_unavailable": "The order system could not be reached",
    "proof_locked": "Could not prove that an order is theirs",
    "stuck": "Could not get through the bot's questions about their order",
    "exchange": "Wants an exchange",
    "address_change": "Wants to change an address",
    "late": "Their parcel is late or missing",
    "unable": "Needs something that the bot cannot do",
    "danger": "Reports harm or danger",
    "possible_harm": "May be reporting harm or danger",
    "legal": "Threatens legal action or a chargeback",
    "anger": "Is angry",
    "guidance": "A subject that guidance.md hands over",
    "refused": "The bot had to refuse their request",
    "paused": "Wrote while the bot was paused",
    "failed": "The bot failed on their message",
    "takeover": "Staff replied in their thread",
    "discarded": "The draft answer was discarded, so they are still owed a reply",
}


def is_urgent(handoff: HandoffRecord) -> bool:
    return handoff["reason"] in URGENT


def handoff_title(handoff: HandoffRecord) -> str:
    return (
        "🚨 Urgent: a customer needs a person"
        if is_urgent(handoff)
        else "A customer needs a person"
    )


def card_name(handoff: HandoffRecord) -> str:
    return f"handoff:{handoff['id']}"


def suggestion_id(handoff: HandoffRecord) -> str:
    """So that a click sends only the words that stood beside its button."""
    return hashlib.sha256(f"{handoff['id']}{handoff['suggestion']}".encode()).hexdigest()[:12]


def handoff_card(
    workspace: Workspace, conversation: str, record: ConversationRecord, handoff: HandoffRecord
) -> list[Json]:
    facts = [
        ("Customer", f"<@{record['customer']}>"),
        ("Why", REASONS[handoff["reason"]]),
        _order(handoff),
        ("Where", place_of(workspace, record["channel"], record["thread_ts"])),
    ]
    card = [blocks.header(handoff_title(handoff)), blocks.fields(facts)]
    customer, lines, wants = record["customer"], handoff["transcript"], handoff.get("wants", "")
    card += transcript_blocks(
        [[customer, w] for w in wants.splitlines()], customer, "What they want"
    )
    # A direct message is shown whole, unless it is just that one message and its reply.
    if not is_direct(record["channel"]) or sum(who == customer for who, _ in lines) == 1:
        lines = [line for line in lines if one_line(line[1]).removesuffix("…") not in wants]
    if "tried" in handoff:
        tried = "\n".join(f"• {escape(step)}" for step in handoff["tried"]) or "Nothing yet"
        card.append(blocks.section(f"*What I tried*\n{tried}"))
    title = "In the conversation" if is_direct(record["channel"]) else "Also in the thread"
    card += transcript_blocks(lines, customer, title)
    if is_open(handoff):
        card += [*_suggestion(conversation, handoff), blocks.section(_replying(record, handoff))]
    return [*card, blocks.context(_status(handoff)), *handoff_buttons(conversation, handoff)]


def asks_before_sending(handoff: HandoffRecord) -> bool:
    """Whether even a plain message under the card waits for its writer's click.

    Until someone has the card, staff are as likely to be talking to each other.
    """
    return handoff.get("in_discussion", False) or not handoff["staff"]


def _replying(record: ConversationRecord, handoff: HandoffRecord) -> str:
    if asks_before_sending(handoff):
        return (
            ":lock: *A reply in this card's thread stays with the team*, "
            "and I ask its writer whether to send it to the customer."
        )
    where = "" if is_direct(record["channel"]) else ", in their channel"
    return (
        f":outbox_tray: *A reply from <@{handoff['staff']}> in this card's thread is sent to the "
        f"customer{where}.* One that @mentions anyone stays with the team."
    )


def place_of(workspace: Workspace, channel: str, thread_ts: str) -> str:
    if is_direct(channel):
        return "A direct message"
    return f"<{workspace.link(channel, thread_ts)}|Open the thread>"


def transcript_blocks(lines: list[list[str]], customer: str, title: str) -> list[Json]:
    speakers = {"": "Deskhand", customer: "Customer"}
    said = [f"{speakers.get(who, 'Other')}: {one_line(words)}" for who, words in lines]
    return [blocks.section(f"*{title}*"), *blocks.verbatim("\n".join(said))] if said else []


def handoff_buttons(conversation: str, handoff: HandoffRecord) -> list[Json]:
    value = f"{conversation} {handoff['id']}"
    claim = blocks.button("Claim", f"{HANDOFF_ACTION}:claim", value, "primary")
    resolve = blocks.button("Resolve", f"{HANDOFF_ACTION}:resolve", value)
    if handoff["status"] == "waiting":
        return blocks.actions([claim, resolve])
    if handoff["status"] == "staff":
        return blocks.actions([resolve])
    save = blocks.button("Save the reply as an FAQ", SAVE_FAQ_ACTION, value)
    return blocks.actions([save] if handoff["answer"] else [])


def _order(handoff: HandoffRecord) -> tuple[str, str]:
    named = f"{escape(handoff['named'])}, not verified as theirs" if handoff.get("named") else ""
    if handoff["order"]:
        # This hand-off means that they have only typed the order's details.
        is_weak = handoff["reason"] == "address_change"
        label = "Order, perhaps not theirs" if is_weak else "Verified order"
        return label, escape(handoff["order"]) + (f" (also {named})" if named else "")
    return "Order", named or "None named"


def _suggestion(conversation: str, handoff: HandoffRecord) -> list[Json]:
    if not handoff.get("suggestion"):
        return []
    value = f"{conversation} {suggestion_id(handoff)}"
    send = blocks.button("Send", f"{HANDOFF_ACTION}:send_suggestion", value)
    edit = blocks.button("Edit", f"{EDIT_ACTION}:send_suggestion", value)
    return [
        blocks.section("*Suggested reply*, which the customer has not seen"),
        *blocks.prose(handoff["suggestion"]),
        *blocks.actions([send, edit]),
    ]


def _status(handoff: HandoffRecord) -> str:
    opened = blocks.moment(datetime.fromtimestamp(handoff["opened"], UTC))
    return {
        "waiting": f"Waiting since {opened}.",
        "staff": f"<@{handoff['staff']}> has it. The bot stays silent until it is resolved.",
        "resolved": f":white_check_mark: Resolved by <@{handoff['staff']}>.",
        "expired": "Closed after a day without a message.",
    }[handoff["status"]]
