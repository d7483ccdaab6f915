"""From a verified order to a request in the ledger: items, policy, confirmation and reason."""

import hashlib

from agent.returns.errands import ask, errand_button
from agent.returns.hearing import items_named, selection
from agent.returns.statements import describe_quote, describe_refusal
from agent.state import Errand
from agent.turn import Turn
from tools.refunds.model import Kind, Line, Quote, Refusal

_MOST_ITEM_BUTTONS = 20
_MOST_QUANTITY_BUTTONS = 5
_REASONS: dict[Kind, tuple[str, ...]] = {
    "return": ("reason_changed_mind", "reason_unsuitable", "reason_damaged", "reason_wrong"),
    "cancel": ("reason_changed_mind", "reason_mistake"),
}


async def request_refund(turn: Turn, errand: Errand) -> bool:
    """True when the errand is over; False when it has asked the customer for something."""
    if errand["confirmed"] and errand["reason"]:
        await _file(turn, errand)
        return True
    quote = await _quote(turn, errand)
    if isinstance(quote, Refusal) and quote.reason == "not_shipped":
        turn.confide(turn.voice("not_shipped", order=errand["order"]), "confirm_in_private")
        errand["kind"], errand["lines"] = "cancel", None
        quote = await _quote(turn, errand)
    if errand["kind"] == "return" and not _refuses_whole_order(errand, quote):
        chosen = errand["lines"]
        if not await _settle_items(turn, errand):
            return False
        if errand["lines"] not in (chosen, {}):
            quote = await _quote(turn, errand)
    if isinstance(quote, Refusal):
        await _refuse(turn, quote)
        return True
    if errand["confirmed"]:
        _ask_for_reason(turn, errand)
    else:
        await _ask_to_confirm(turn, errand, quote)
    return False


def _kind(errand: Errand) -> Kind:
    return "cancel" if errand["kind"] == "cancel" else "return"


async def _quote(turn: Turn, errand: Errand) -> Quote | Refusal:
    quote = await turn.services.refunds.quote(
        turn.user, errand["order"], _kind(errand), errand["lines"] or None, errand["claim"]
    )
    turn.used_tool("check_policy", errand["order"])
    return quote


def _refuses_whole_order(errand: Errand, quote: Quote | Refusal) -> bool:
    return isinstance(quote, Refusal) and errand["lines"] is None


async def _settle_items(turn: Turn, errand: Errand) -> bool:
    """True once the items are known; otherwise asks for them."""
    if errand["lines"] is not None and errand["awaiting"] != "items" and not errand["counting"]:
        return True
    lines = list(await turn.services.refunds.returnable(turn.user, errand["order"]))
    chosen = errand["lines"] or {}
    picked = next((line for line in lines if line.id == errand["counting"]), None)
    if picked is None:
        match = await items_named(turn, errand, errand["said"])
        if not match.candidates and match.chosen:
            errand["lines"], errand["awaiting"] = {**chosen, **match.chosen}, ""
            turn.person["misses"] = 0
            return True
        if len(lines) != 1:
            errand["lines"] = {**chosen, **match.chosen} or None
            unsure = [line for line in lines if line.id in match.candidates]
            puzzled = errand["awaiting"] == "items" and errand["said"] and not unsure
            _ask_which_items(turn, errand, unsure or lines, everything=not unsure)
            if puzzled:
                turn.got_nowhere("stuck")
            return False
        picked = lines[0]
    if picked.quantity > 1:
        _ask_how_many(turn, errand, picked)
        return False
    errand["lines"], errand["counting"], errand["awaiting"] = {**chosen, picked.id: 1}, "", ""
    return True


def _ask_which_items(turn: Turn, errand: Errand, lines: list[Line], *, everything: bool) -> None:
    listed = [f"• {line.quantity} × {line.name}" for line in lines]
    turn.confide("\n".join([turn.voice("ask_items", order=errand["order"]), *listed]))
    for line in lines[:_MOST_ITEM_BUTTONS]:
        errand_button(turn, errand, line.name, "item", line.id)
    if everything:
        errand_button(turn, errand, turn.voice("button_everything"), "item")
    errand_button(turn, errand, turn.voice("button_back_out"), "back_out")
    ask(turn, errand, "items")


def _ask_how_many(turn: Turn, errand: Errand, line: Line) -> None:
    errand["counting"] = line.id
    turn.confide(turn.voice("ask_quantity", item=line.name, quantity=line.quantity))
    for count in (*range(1, min(line.quantity, _MOST_QUANTITY_BUTTONS)), line.quantity):
        errand_button(turn, errand, str(count), "quantity", str(count))
    ask(turn, errand, "quantity")


async def _ask_to_confirm(turn: Turn, errand: Errand, quote: Quote) -> None:
    voice = turn.voice
    parts = [describe_quote(voice, quote)]
    if errand["claim"] and not turn.person["photos"]:
        parts.append(voice("ask_photo"))
    turn.confide("\n\n".join([*parts, voice("ask_confirm")]), neutral="confirm_in_private")
    turn.reply.sources += filter(None, [quote.rule.source if quote.rule.passage else ""])
    errand_button(turn, errand, voice("button_confirm"), "confirm", selection(errand))
    if errand["lines"] and errand["kind"] == "return":
        left = await turn.services.refunds.returnable(turn.user, errand["order"])
        if any(line.id not in errand["lines"] for line in left):
            errand_button(turn, errand, voice("button_more_items"), "more_items")
    errand_button(turn, errand, voice("button_back_out"), "back_out")
    ask(turn, errand, "confirm")
    # A "yes" typed before the summary was shown must not make it look confirmed unseen.
    turn.reply.passing = False


def _ask_for_reason(turn: Turn, errand: Errand) -> None:
    turn.say("ask_reason")
    for reason in _REASONS[_kind(errand)]:
        errand_button(turn, errand, turn.voice(reason), "reason", reason)
    ask(turn, errand, "reason")


async def _refuse(turn: Turn, refusal: Refusal) -> None:
    mine = await turn.services.refunds.of_user(turn.user) if refusal.refund_id else []
    in_the_way = next((refund for refund in mine if refund.id == refusal.refund_id), None)
    turn.confide(describe_refusal(turn.voice, refusal, in_the_way))
    if refusal.reason in ("too_old", "final_sale") and refusal.rule.source:
        turn.reply.sources.append(refusal.rule.source)
    turn.button(turn.voice("button_person"), "person")


async def _file(turn: Turn, errand: Errand) -> None:
    # From the errand's first message, so that a turn which is run again files nothing new.
    seed = f"{turn.user} {errand['id']} {errand['order']}"
    refund_id = "R-" + hashlib.sha256(seed.encode()).hexdigest()[:10].upper()
    refund = await turn.services.refunds.request(
        refund_id,
        turn.user,
        errand["order"],
        _kind(errand),
        errand["lines"] or None,
        errand["claim"],
        reason=errand["reason"],
        origin={**turn.caller.origin, "language": turn.memory["language"]},
        photos=turn.person["photos"],
    )
    turn.used_tool("request_refund", errand["order"])
    if isinstance(refund, Refusal):
        await _refuse(turn, refund)
        return
    turn.changed(refund.id)
    turn.person["request"], turn.person["photos"] = refund.id, []
    turn.say("requested", order=refund.order)
    turn.button(turn.voice("button_withdraw", order=refund.order), "withdraw", refund.id)
