"""From a flow to the ledger: code works out the sum, shows it, and sends only what was shown."""

import hashlib

from agent.returns import requests
from agent.returns.flows import (
    ask_of,
    close_flow,
    flow_button,
    is_on,
    start_button,
    turn_to,
    with_answers,
)
from agent.returns.news import describe_request
from agent.returns.statements import (
    describe_quote,
    describe_refusal,
    describe_sum,
    describe_together,
    paragraphs,
    quoted,
)
from agent.state import Flow, FlowStep
from agent.turn import Turn
from kb.sentences import split_sentences
from tools.actions.registry import ACTIONS
from tools.ledger.policy import read_policy
from tools.ledger.quote import Ask, Kind, Quote, Refusal
from tools.ledger.request import Request

# A direct message is one conversation for weeks, and a later message may be about anything.
SUMMARY_SECONDS = 24 * 3600
_REASON_SHOWN = 300
# A policy that is silent on postage still has a paragraph that is nearest to the question.
_POSTAGE, _WHAT_GOES_BACK = "Who pays for return shipping?", "Which items can I return?"
# What they can ask for instead, when it is too late or too early.
_INSTEAD: dict[tuple[str, str], Kind] = {
    ("shipped", "cancel"): "return",
    ("shipped", "remove_items"): "return",
    ("not_shipped", "return"): "cancel",
    ("not_shipped", "replacement"): "cancel",
}


async def quote(turn: Turn, flow: Flow) -> Quote | Refusal:
    return await turn.services.requests.quote(turn.user, flow["order"], ask_of(flow))


async def refuse(turn: Turn, flow: Flow, refusal: Refusal) -> FlowStep:
    """Say why not, with what they can do instead. The flow stays open if an exception may apply."""
    turn.used_tool(f"check_policy: {refusal.reason}", flow["order"])
    turn.say_privately(await why_not(turn, refusal))
    if refusal.reason == "weak_proof":
        turn.hand_off("address_change" if flow["kind"] == "change_address" else "unable")
        return ""
    if refusal.reason in ("bad_amount", "no_postcode"):
        if refusal.reason == "no_postcode":
            _offer_to_edit(turn, flow)
        flow["form"] = None
        return "form"
    if refusal.reason in ("out_of_stock", "not_sold", "same_item") and flow["items"]:
        flow["swaps"] = []
        return "new_item"
    if refusal.exception_possible:
        turn.sources += filter(None, [refusal.rule.source])
        for reason in ("reason_damaged", "reason_wrong"):
            flow_button(turn, flow, turn.voice(reason), "reason", reason)
        if refusal.rule.items or not refusal.rule.too_old:
            await offer_other_items(turn, flow)
    elif instead := _INSTEAD.get((refusal.reason, flow["kind"])):
        other = await turn.services.requests.quote(turn.user, flow["order"], Ask(instead))
        if isinstance(other, Quote):
            start_button(turn, instead, flow["order"])
    turn.offer_person("refused")
    return "exception" if refusal.exception_possible else ""


async def why_not(turn: Turn, refusal: Refusal) -> str:
    mine = await turn.services.requests.of_user(turn.user) if refusal.request_id else []
    in_the_way = next((request for request in mine if request.id == refusal.request_id), None)
    words = describe_refusal(turn.voice, refusal, in_the_way)
    if in_the_way and in_the_way.waiting_for not in (None, "manager"):
        return f"{words}\n\n{describe_request(turn.voice, in_the_way)}"
    return words


async def show_sum(turn: Turn, flow: Flow) -> None:
    if isinstance(found := await quote(turn, flow), Quote):
        turn.say_privately(describe_sum(turn.voice, found))


async def show_summaries(turn: Turn) -> None:
    """Every flow that is ready, for one yes."""
    voice, shown, quotes = turn.voice, [], []
    before = [flow["shown"] for flow in turn.customer["flows"]]
    for flow in turn.customer["flows"]:
        if flow["step"] == "confirm" and isinstance(found := await quote(turn, flow), Quote):
            turn.used_tool("check_policy", flow["order"])
            claim = voice(f"reason_{flow['claim']}") if flow["claim"] else ""
            words = "\n".join(dict.fromkeys([claim, flow["reason"][:_REASON_SHOWN]]))
            reason = f"\n\n{voice('quote_reason')}\n{quoted(words)}" if words.strip() else ""
            if flow["claim"] and not flow["shown"]:
                turn.say_privately(voice("sorry_for_fault"))
            turn.say_privately(describe_quote(voice, found) + reason)
            if sending_back := await _on_sending_back(turn, found):
                turn.say_privately(sending_back)
            turn.sources += filter(None, [found.rule.source if found.rule.passage else ""])
            flow["shown"], flow["shown_at"] = _digest(found), turn.caller.now
            shown.append(flow)
            quotes.append(found)
    if before == [flow["shown"] for flow in turn.customer["flows"]]:
        turn.asking = "confirm_again"
    if together := describe_together(voice, quotes):
        turn.say_privately(together)
    if any(flow["claim"] not in (None, "lost") and not flow["photos"] for flow in shown):
        turn.say_privately(voice("ask_photo"))
    several = len(shown) > 1
    turn.say_privately(voice("ask_confirm_all" if several else "ask_confirm"), "confirm_in_private")
    label = voice("button_confirm_all" if several else "button_confirm")
    turn.button(label, "confirm", " ".join(f"{flow['id']}|{flow['shown']}" for flow in shown))
    if len(shown) == 1:
        await offer_other_items(turn, shown[0])
        _offer_other_ways(turn, shown[0], quotes[0])


async def _on_sending_back(turn: Turn, shown: Quote) -> str:
    """Whether the goods must come back, and what the shop says of the postage."""
    voice, library = turn.voice, turn.library
    is_return = shown.kind in ("return", "exchange")
    if shown.recalled or not (is_return or shown.send_back):
        return ""
    if not shown.send_back and read_policy(library.policy()).rules.settles_sending_back:
        return voice("quote_no_send_back")
    postage = await library.run(library.policy_on, _POSTAGE, _WHAT_GOES_BACK)
    for said in (shown.send_back, *(rule.passage for rule in shown.rules)):
        postage = postage.replace(said, "")
    if _nearness(turn, postage) <= _nearness(turn, shown.send_back):
        postage = ""  # the owner's own instructions say it better
    parts = {"quote_send_back": shown.send_back, "quote_postage": postage.strip()}
    return paragraphs(*(f"{voice(key)}\n{quoted(text)}" for key, text in parts.items() if text))


def _nearness(turn: Turn, text: str) -> float:
    """Of its best sentence to the question of who pays the postage."""
    meaning = turn.services.embedder.embed_query
    return max((float(meaning(s) @ meaning(_POSTAGE)) for s in split_sentences(text)), default=0)


def _offer_other_ways(turn: Turn, flow: Flow, shown: Quote) -> None:
    def offer(key: str, action: str, value: str = "") -> None:
        flow_button(turn, flow, turn.voice(f"button_{key}"), action, value)

    kind = flow["kind"]
    if kind == "remove_items" and is_on(turn, "cancel"):
        offer("whole_order", "switch", "cancel")
    if kind == "return" and flow["claim"] and is_on(turn, "replacement"):
        offer("send_again", "switch", "replacement")
    if kind == "replacement" and not shown.sold_out:
        offer(*(("send_again", "money") if flow["wants_money"] else ("refund", "money", "yes")))
    if ACTIONS[kind].swaps_items:
        offer("other_option", "swap_again")
    if ACTIONS[kind].form:
        _offer_to_edit(turn, flow)
    if shown.amount and read_policy(turn.library.policy()).rules.store_credit:
        offer(*(("no_credit", "credit") if shown.to_credit else ("credit", "credit", "yes")))


def _offer_to_edit(turn: Turn, flow: Flow) -> None:
    value = with_answers(flow["kind"], flow["form"] or {})
    flow_button(turn, flow, turn.voice("button_edit"), "form", value)


async def offer_other_items(turn: Turn, flow: Flow) -> None:
    if not ACTIONS[flow["kind"]].picks_items:
        return
    left = await turn.services.requests.returnable(turn.user, flow["order"])
    if flow["items"] and any(line.id not in flow["items"] for line in left):
        flow_button(turn, flow, turn.voice("button_more_items"), "more_items")
    if sum(line.quantity for line in left) > 1:
        flow_button(turn, flow, turn.voice("button_change_items"), "change_items")


async def send(turn: Turn, flow: Flow, last_words: str = "") -> bool:
    """File the request, if it is still what the customer saw in an earlier turn.

    `last_words` are theirs, where a model took them for a yes. The manager reads them.
    """
    has_reason = flow["shown"] and (flow["reason"] or not ACTIONS[flow["kind"]].reasons)
    if not (has_reason and all((flow["items"] or {}).values())):
        return False
    found = await quote(turn, flow)
    is_fresh = turn.caller.now - flow["shown_at"] < SUMMARY_SECONDS
    if not (is_fresh and isinstance(found, Quote) and _digest(found) == flow["shown"]):
        return False
    reason = flow["reason"]
    if last_words:
        reason = f"{reason[:_REASON_SHOWN]}\n\nTheir reply to the summary: {last_words}"
    request = await turn.services.requests.submit(
        _request_id(turn, flow),
        turn.user,
        flow["order"],
        ask_of(flow),
        reason=reason,
        origin={**turn.caller.origin, "language": turn.state["language"]},
        photos=[*flow["photos"], *turn.message.photos],
    )
    turn.used_tool("request_refund", flow["order"])
    if isinstance(request, Refusal):
        return False
    _tell_sent(turn, flow, request)
    return True


async def finish_sent(turn: Turn) -> bool:
    """Close the flows that a worker filed just before it died. False if there are none."""
    shown = {_request_id(turn, flow): flow for flow in turn.customer["flows"] if flow["shown"]}
    mine = await turn.services.requests.of_user(turn.user) if shown else []
    filed = [request for request in mine if request.id in shown]
    for request in filed:
        _tell_sent(turn, shown[request.id], request)
    return bool(filed)


def _tell_sent(turn: Turn, flow: Flow, request: Request) -> None:
    close_flow(turn, flow)
    turn.customer["photos"], turn.customer["request"] = [], request.order
    turn_to(turn, request.kind)
    turn.changed(request.id)
    turn.say("requested", order=request.order)
    requests.withdraw_button(turn, request)


def _digest(quote: Quote) -> str:
    lines = sorted((line.id, line.quantity) for line in quote.lines)
    summary = f"{quote.order} {quote.kind} {lines} {quote.amount}"
    swapped = [(new.line, new.name, new.sku, new.quantity) for new in quote.new_items]
    more = (swapped, quote.charge, quote.address, quote.to_credit, quote.in_doubt)
    summary += repr(more) if any(more) else ""
    return hashlib.sha256(summary.encode()).hexdigest()[:16]


def _request_id(turn: Turn, flow: Flow) -> str:
    """From the flow's first message, so that a turn which is run again files nothing new."""
    seed = f"{turn.user} {flow['id']} {flow['order']}"
    return "R-" + hashlib.sha256(seed.encode()).hexdigest()[:10].upper()
