"""What is waiting for people, for `pending` and the App Home."""

from datetime import UTC, datetime

from bot.admin.request import AdminRequest
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.slack.intake import is_direct
from bot.slack.posts import card_key
from bot.support.draft_card import draft_name
from bot.support.handoff_card import REASONS, card_name, handoff_buttons, is_urgent
from bot.support.records import ConversationRecord, HandoffRecord, is_open, waiting_drafts
from bot.support.request_card import has_warning, request_buttons, request_title
from bot.support.slack_bot import SlackBot, read_records
from kb.money import format_money
from kb.sentences import clip
from tools.actions.registry import ACTIONS
from tools.ledger.request import Request
from tools.text import counted, one_line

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
    urgent, others = await open_handoffs(request.bot, _HANDOFFS_IN_A_MESSAGE)
    requests = await open_requests(request.bot, _REFUNDS_IN_A_MESSAGE)
    drafts = await open_drafts(request.bot)
    request.reply("Open requests and hand-offs", [*urgent, *requests, *others, *drafts])


async def open_requests(bot: SlackBot, most: int) -> list[Json]:
    """Decisions first, and the oldest first among equals."""
    urgency = list(WAITING_FOR)
    requests = await bot.desk.ledger.open()
    shown = sorted(requests, key=lambda request: urgency.index(request.waiting_for or ""))[:most]
    cards = await _card_links(bot, [f"refund:{request.id}" for request in shown])
    body = [_heading("request", len(requests))]
    for request, card in zip(shown, cards, strict=True):
        body += [blocks.section(_refund_line(request) + card), *request_buttons(request)]
    return body + _more(bot, len(requests) - len(shown), "request")


async def open_handoffs(bot: SlackBot, most: int) -> tuple[list[Json], list[Json]]:
    """The urgent ones, and the others. Unclaimed ones first, and the oldest first among equals."""
    conversations = await bot.desk.redis.zrange(bot.key("handoffs"), 0, -1)
    found = [
        (conversation, record, handoff)
        for conversation, record in (await read_records(bot, list(map(str, conversations)))).items()
        if (handoff := record["handoff"]) and is_open(handoff)
    ]
    found.sort(key=lambda each: (each[2]["status"] == "staff", each[2]["opened"]))
    urgent = [each for each in found if is_urgent(each[2])]
    others = [each for each in found if not is_urgent(each[2])]
    if not urgent:
        return [], await _list_handoffs(bot, "hand-off", others, most)
    return (
        await _list_handoffs(bot, "urgent hand-off", urgent, most),
        await _list_handoffs(bot, "hand-off", others, most - len(urgent)) if others else [],
    )


async def _list_handoffs(
    bot: SlackBot, noun: str, found: list[tuple[str, ConversationRecord, HandoffRecord]], most: int
) -> list[Json]:
    shown = found[: max(most, 0)]
    cards = await _card_links(bot, [card_name(handoff) for _, _, handoff in shown])
    body = [_heading(noun, len(found))]
    for (conversation, record, handoff), card in zip(shown, cards, strict=True):
        body.append(blocks.section(_handoff_line(bot, record, handoff) + card))
        body += handoff_buttons(conversation, handoff)
    return body + _more(bot, len(found) - len(shown), noun)


async def open_drafts(bot: SlackBot) -> list[Json]:
    """The oldest first. Send is on the card alone, where the whole answer can be read."""
    conversations = await bot.desk.redis.zrange(bot.key("drafts"), 0, -1)
    records = await read_records(bot, list(map(str, conversations)))
    found = [draft for record in records.values() for draft in waiting_drafts(record)]
    shown = sorted(found, key=lambda draft: draft["opened"])[:_DRAFTS_SHOWN]
    cards = await _card_links(bot, list(map(draft_name, shown)))
    lines = [f"*{counted(len(found), 'open draft')}*"]
    for draft, card in zip(shown, cards, strict=True):
        asked = escape(clip(one_line(draft["asked"]), 60))
        since = blocks.moment(datetime.fromtimestamp(draft["opened"], UTC))
        lines.append(f"• <@{draft['user']}>: {asked} · {since}{card}")
    more = _more(bot, len(found) - len(shown), "draft")
    return [blocks.section("\n".join(lines)), *more] if found else []


def _heading(noun: str, count: int) -> Json:
    return blocks.header(counted(count, f"open {noun}") if count else f"No open {noun}s")


def _more(bot: SlackBot, count: int, noun: str) -> list[Json]:
    words = (
        f"…and {counted(count, f'more {noun}')}, for which there is no room here. "
        f"Each has its card in <#{bot.workspace.managers_channel}>."
    )
    return [blocks.context(words)] if count > 0 else []


def _refund_line(request: Request) -> str:
    items = ", ".join(f"{line.quantity} × {line.name}" for line in request.lines)
    if request.call:
        items = one_line(", ".join(f"{k}: {v}" for k, v in request.call.arguments.items()))
    elif ACTIONS[request.kind].swaps_items:
        items += " → " + ", ".join(new.name for new in request.new_items)
    if request.address:
        items = f"To {request.address}"
    facts = [
        f"<@{request.user}>" if request.user else "Erased",
        WAITING_FOR[request.waiting_for or ""],
        f"asked {blocks.moment(request.created_at)}",
    ]
    if request.amount != request.requested:
        facts.append(f"*approved for {format_money(request.amount, request.currency)}*")
    if has_warning(request):
        facts.append(":warning: *its card has a warning*")
    title = escape(request_title(request))
    return f"*{title}*\n{escape(clip(items, 200))}\n{' · '.join(facts)}"


def _handoff_line(bot: SlackBot, record: ConversationRecord, handoff: HandoffRecord) -> str:
    since = blocks.moment(datetime.fromtimestamp(handoff["opened"], UTC))
    state = f"<@{handoff['staff']}> has it" if handoff["status"] == "staff" else "Unclaimed"
    place = "a direct message"
    if not is_direct(record["channel"]):
        place = f"<{bot.workspace.link(record['channel'], record['thread_ts'])}|Open the thread>"
    why = REASONS[handoff["reason"]]
    mark = ":rotating_light: " if is_urgent(handoff) else ""
    return f"{mark}<@{record['customer']}>: *{why}*\n{state} · opened {since} · {place}"


async def _card_links(bot: SlackBot, cards: list[str]) -> list[str]:
    keys = [card_key(bot.desk.namespace, card) for card in cards]
    places = await bot.desk.redis.mget(keys) if keys else []
    return [
        f" · <{bot.workspace.link(*str(place).split())}|Open the card>" if place else ""
        for place in places
    ]
