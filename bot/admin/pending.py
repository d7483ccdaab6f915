"""What is waiting for people, for `pending` and the App Home."""

from datetime import UTC, datetime

from bot.admin.formatting import counted
from bot.admin.request import AdminRequest
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.intake import is_direct
from bot.slack.markup import escape
from bot.slack.posts import card_key
from bot.support.draft_card import draft_name
from bot.support.handoff_card import REASONS, card_name, handoff_buttons, is_urgent
from bot.support.office import Office
from bot.support.refund_card import has_warning, refund_buttons, refund_title
from bot.support.talk import HandoffRecord, Talk, is_open, read_talks, waiting_drafts
from kb.money import format_money
from tools.actions.registry import ACTIONS
from tools.refunds.model import Refund
from tools.text import one_line

# Each takes two blocks, and a message holds fifty.
_REFUNDS_IN_A_MESSAGE, _HANDOFFS_IN_A_MESSAGE = 12, 9
_DRAFTS_SHOWN = 5  # in one section
WAITING_FOR = {
    "manager": "waiting for a decision",
    "retry": "carrying it out failed",
    "staff_action": "waiting to be done by hand",
    "staff_payment": "waiting to be paid by hand",
    "goods": "waiting for the item to come back",
    "payout": "being paid",
    "service": "waiting for the payment service",
}


async def show(request: AdminRequest) -> None:
    urgent, others = await open_handoffs(request.office, _HANDOFFS_IN_A_MESSAGE)
    refunds = await open_refunds(request.office, _REFUNDS_IN_A_MESSAGE)
    drafts = await open_drafts(request.office)
    request.reply("Open requests and hand-offs", [*urgent, *refunds, *others, *drafts])


async def open_refunds(office: Office, most: int) -> list[Json]:
    """Decisions first, and the oldest first among equals."""
    urgency = list(WAITING_FOR)
    refunds = await office.desk.ledger.open()
    shown = sorted(refunds, key=lambda refund: urgency.index(refund.waiting_for or ""))[:most]
    cards = await _card_links(office, [f"refund:{refund.id}" for refund in shown])
    body = [_heading("request", len(refunds))]
    for refund, card in zip(shown, cards, strict=True):
        body += [blocks.section(_refund_line(refund) + card), *refund_buttons(refund)]
    return body + _more(office, len(refunds) - len(shown), "request")


async def open_handoffs(office: Office, most: int) -> tuple[list[Json], list[Json]]:
    """The urgent ones, and the others. Unclaimed ones first, and the oldest first among equals."""
    conversations = await office.desk.redis.zrange(office.key("handoffs"), 0, -1)
    found = [
        (conversation, talk, handoff)
        for conversation, talk in (await read_talks(office, list(map(str, conversations)))).items()
        if (handoff := talk["handoff"]) and is_open(handoff)
    ]
    found.sort(key=lambda each: (each[2]["status"] == "staff", each[2]["opened"]))
    urgent = [each for each in found if is_urgent(each[2])]
    others = [each for each in found if not is_urgent(each[2])]
    if not urgent:
        return [], await _list_handoffs(office, "hand-off", others, most)
    return (
        await _list_handoffs(office, "urgent hand-off", urgent, most),
        await _list_handoffs(office, "hand-off", others, most - len(urgent)) if others else [],
    )


async def _list_handoffs(
    office: Office, noun: str, found: list[tuple[str, Talk, HandoffRecord]], most: int
) -> list[Json]:
    shown = found[: max(most, 0)]
    cards = await _card_links(office, [card_name(handoff) for _, _, handoff in shown])
    body = [_heading(noun, len(found))]
    for (conversation, talk, handoff), card in zip(shown, cards, strict=True):
        body.append(blocks.section(_handoff_line(office, talk, handoff) + card))
        body += handoff_buttons(conversation, handoff)
    return body + _more(office, len(found) - len(shown), noun)


async def open_drafts(office: Office) -> list[Json]:
    """The oldest first. Send is on the card alone, where the whole answer can be read."""
    conversations = await office.desk.redis.zrange(office.key("drafts"), 0, -1)
    talks = await read_talks(office, list(map(str, conversations)))
    found = [draft for talk in talks.values() for draft in waiting_drafts(talk)]
    shown = sorted(found, key=lambda draft: draft["opened"])[:_DRAFTS_SHOWN]
    cards = await _card_links(office, list(map(draft_name, shown)))
    lines = [f"*{counted(len(found), 'open draft')}*"]
    for draft, card in zip(shown, cards, strict=True):
        asked = escape(blocks.clip(one_line(draft["asked"]), 60))
        since = blocks.moment(datetime.fromtimestamp(draft["opened"], UTC))
        lines.append(f"• <@{draft['user']}>: {asked} · {since}{card}")
    more = _more(office, len(found) - len(shown), "draft")
    return [blocks.section("\n".join(lines)), *more] if found else []


def _heading(noun: str, count: int) -> Json:
    return blocks.header(counted(count, f"open {noun}") if count else f"No open {noun}s")


def _more(office: Office, count: int, noun: str) -> list[Json]:
    words = (
        f"…and {counted(count, f'more {noun}')}, for which there is no room here. "
        f"Each has its card in <#{office.workspace.managers_channel}>."
    )
    return [blocks.context(words)] if count > 0 else []


def _refund_line(refund: Refund) -> str:
    items = ", ".join(f"{line.quantity} × {line.name}" for line in refund.lines)
    if refund.call:
        items = one_line(", ".join(f"{k}: {v}" for k, v in refund.call.arguments.items()))
    elif ACTIONS[refund.kind].swaps_items:
        items += " → " + ", ".join(new.name for new in refund.new_items)
    if refund.address:
        items = f"To {refund.address}"
    facts = [
        f"<@{refund.user}>" if refund.user else "Erased",
        WAITING_FOR[refund.waiting_for or ""],
        f"asked {blocks.moment(refund.created_at)}",
    ]
    if refund.amount != refund.requested:
        facts.append(f"*approved for {format_money(refund.amount, refund.currency)}*")
    if has_warning(refund):
        facts.append(":warning: *its card has a warning*")
    title = escape(refund_title(refund))
    return f"*{title}*\n{escape(blocks.clip(items, 200))}\n{' · '.join(facts)}"


def _handoff_line(office: Office, talk: Talk, handoff: HandoffRecord) -> str:
    since = blocks.moment(datetime.fromtimestamp(handoff["opened"], UTC))
    state = f"<@{handoff['staff']}> has it" if handoff["status"] == "staff" else "Unclaimed"
    place = "a direct message"
    if not is_direct(talk["channel"]):
        place = f"<{office.workspace.link(talk['channel'], talk['thread_ts'])}|Open the thread>"
    why = REASONS[handoff["reason"]]
    mark = ":rotating_light: " if is_urgent(handoff) else ""
    return f"{mark}<@{talk['customer']}>: *{why}*\n{state} · opened {since} · {place}"


async def _card_links(office: Office, cards: list[str]) -> list[str]:
    keys = [card_key(office.desk.namespace, card) for card in cards]
    places = await office.desk.redis.mget(keys) if keys else []
    return [
        f" · <{office.workspace.link(*str(place).split())}|Open the card>" if place else ""
        for place in places
    ]
