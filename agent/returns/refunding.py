"""From a verified order to a request in the ledger: items, policy, confirmation and reason."""

import hashlib

from agent.returns.errands import ask, errand_button
from agent.returns.hearing import items_named
from agent.returns.statements import describe_quote, describe_refusal
from agent.state import Errand
from agent.turn import Turn
from tools.refunds.model import Kind, Line, Quote, Refusal

# A direct message is one conversation for weeks, and a later message may be about anything.
SUMMARY_SECONDS = 24 * 3600
_MOST_ITEM_BUTTONS = 20
_MOST_QUANTITY_BUTTONS = 5
_REASONS: dict[Kind, tuple[str, ...]] = {
    "return": ("reason_changed_mind", "reason_unsuitable", "reason_damaged", "reason_wrong"),
    "cancel": ("reason_changed_mind", "reason_mistake"),
}


async def request_refund(turn: Turn, errand: Errand) -> bool:
    """True when the errand is over; False when it has asked the customer for something."""
    if errand["confirmed"] and errand["reason"] and await _was_filed(turn, errand):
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
        if (errand["lines"] or None) != (chosen or None):
            quote = await _quote(turn, errand)
    if isinstance(quote, Refusal):
        await _refuse(turn, quote)
        return not await _offer_the_rest(turn, errand, quote)
    if not (errand["confirmed"] and _is_as_shown(turn, errand, quote)):
        await _ask_to_confirm(turn, errand, quote)
    elif not errand["reason"]:
        _ask_for_reason(turn, errand)
    else:
        await _file(turn, errand)
        return True
    return False


def _is_as_shown(turn: Turn, errand: Errand, quote: Quote) -> bool:
    """A reason, or a request made elsewhere, can change the sum after it was confirmed."""
    digest, now = _digest(quote), turn.caller.now
    is_fresh = now - errand.get("shown_at", now) < SUMMARY_SECONDS
    return is_fresh and errand.get("shown", digest) == digest


def _digest(quote: Quote) -> str:
    lines = sorted((line.id, line.quantity) for line in quote.lines)
    summary = f"{quote.order} {quote.kind} {lines} {quote.amount}"
    return hashlib.sha256(summary.encode()).hexdigest()[:16]


async def _offer_the_rest(turn: Turn, errand: Errand, refusal: Refusal) -> bool:
    """One item that is final sale does not end the return of the others."""
    if refusal.reason != "final_sale" or not errand["lines"]:
        return False
    errand["lines"], errand["said"], errand["confirmed"] = None, "", False
    rest = await _quote(turn, errand)
    if isinstance(rest, Refusal):
        return False
    _ask_which_items(turn, errand, list(rest.lines), everything=True)
    return True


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
            chosen = {**chosen, **match.chosen}
            # As "everything", it leaves out what the policy does not cover.
            whole = len(lines) > 1 and chosen == {line.id: line.quantity for line in lines}
            errand["lines"], errand["awaiting"] = {} if whole else chosen, ""
            return True
        if len(lines) != 1:
            errand["lines"] = {**chosen, **match.chosen} or None
            unsure = [line for line in lines if line.id in match.candidates]
            _ask_which_items(turn, errand, unsure or lines, everything=not unsure)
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
    errand["shown"] = " ".join(line.id for line in lines)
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
    errand["shown"], errand["confirmed"] = _digest(quote), False
    errand["shown_at"] = turn.caller.now
    errand_button(turn, errand, voice("button_confirm"), "confirm", errand["shown"])
    if errand["lines"] and errand["kind"] == "return":
        left = await turn.services.refunds.returnable(turn.user, errand["order"])
        if any(line.id not in errand["lines"] for line in left):
            errand_button(turn, errand, voice("button_more_items"), "more_items")
    errand_button(turn, errand, voice("button_back_out"), "back_out")
    ask(turn, errand, "confirm")
    # A "yes" typed before the summary was shown confirms nothing, so it must still be shown.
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


def _refund_id(turn: Turn, errand: Errand) -> str:
    """From the errand's first message, so that a turn which is run again files nothing new."""
    seed = f"{turn.user} {errand['id']} {errand['order']}"
    return "R-" + hashlib.sha256(seed.encode()).hexdigest()[:10].upper()


async def _was_filed(turn: Turn, errand: Errand) -> bool:
    """By a worker that died before it could say so."""
    mine = await turn.services.refunds.of_user(turn.user)
    return any(refund.id == _refund_id(turn, errand) for refund in mine)


async def _file(turn: Turn, errand: Errand) -> None:
    refund = await turn.services.refunds.request(
        _refund_id(turn, errand),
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
