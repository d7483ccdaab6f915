"""The card that asks the team to look after a conversation."""

from datetime import UTC, datetime

from agent.escalation import URGENT
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.intake import is_direct
from bot.slack.markup import escape
from bot.slack.workspace import Workspace
from bot.support.talk import HandoffRecord, Talk
from tools.text import one_line

HANDOFF_ACTION = "handoff"
LESSON_ACTION = "learn:handoff"
REASONS = {
    "asked": "Asked for a person",
    "unanswered": "The documents did not answer their question",
    "order_not_found": "Their order could not be found",
    "orders_unavailable": "The order system could not be reached",
    "proof_locked": "Could not prove that an order is theirs",
    "stuck": "Could not get through the bot's questions about their order",
    "exchange": "Wants an exchange",
    "address_change": "Wants to change an address",
    "late": "Their parcel is late or missing",
    "unable": "Needs something that the bot cannot do",
    "danger": "Reports harm or danger",
    "legal": "Threatens legal action or a chargeback",
    "anger": "Is angry",
    "guidance": "A subject that guidance.md hands over",
    "refused": "The bot had to refuse their request",
    "paused": "Wrote while the bot was paused",
    "failed": "The bot failed on their message",
    "takeover": "Staff replied in their thread",
}


def is_urgent(handoff: HandoffRecord) -> bool:
    return handoff["reason"] in URGENT


def handoff_title(handoff: HandoffRecord) -> str:
    return (
        "🚨 Urgent: a customer needs a person"
        if is_urgent(handoff)
        else "A customer needs a person"
    )


def handoff_card(
    workspace: Workspace, conversation: str, talk: Talk, handoff: HandoffRecord
) -> list[Json]:
    direct = is_direct(talk["channel"])
    place = "A direct message"
    if not direct:
        place = f"<{workspace.link(talk['channel'], talk['thread_ts'])}|Open the thread>"
    facts = [("Customer", f"<@{talk['customer']}>"), ("Why", REASONS[handoff["reason"]])]
    if handoff["order"]:
        facts.append(("Verified order", escape(handoff["order"])))
    card = [blocks.header(handoff_title(handoff)), blocks.fields([*facts, ("Where", place)])]
    speakers = {"": "Deskhand", talk["customer"]: "Customer"}
    card += [
        blocks.plain_section(f"{speakers.get(who, 'Other')}: {one_line(words)}")
        for who, words in handoff["transcript"]
    ]
    status = _status(handoff)
    if direct and handoff["status"] in ("waiting", "staff"):
        status += " *Everything written in this card's thread is sent to the customer.*"
    return [*card, blocks.context(status), *handoff_buttons(conversation, handoff)]


def handoff_buttons(conversation: str, handoff: HandoffRecord) -> list[Json]:
    value = f"{conversation} {handoff['id']}"
    claim = blocks.button("Claim", f"{HANDOFF_ACTION}:claim", value, "primary")
    resolve = blocks.button("Resolve", f"{HANDOFF_ACTION}:resolve", value)
    if handoff["status"] == "waiting":
        return blocks.actions([claim, resolve])
    if handoff["status"] == "staff":
        return blocks.actions([resolve])
    lesson = blocks.button("Save the reply as an FAQ", LESSON_ACTION, value)
    return blocks.actions([lesson] if handoff["answer"] else [])


def _status(handoff: HandoffRecord) -> str:
    opened = blocks.moment(datetime.fromtimestamp(handoff["opened"], UTC))
    return {
        "waiting": f"Waiting since {opened}.",
        "staff": f"<@{handoff['staff']}> has it. The bot stays silent until it is resolved.",
        "resolved": f":white_check_mark: Resolved by <@{handoff['staff']}>.",
        "expired": "Closed after a day without a message.",
    }[handoff["status"]]
