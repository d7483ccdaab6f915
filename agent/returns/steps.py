"""Takes every open flow as far as its slots allow, then asks for the next slot with buttons."""

from agent.returns import proposals
from agent.returns.codes import ask_by_mail
from agent.returns.flows import close_flow, flow_button, place_photos, start_button, waiting_flow
from agent.returns.identify import ProofResult, discuss, own_order, own_orders
from agent.returns.statements import describe_line, describe_order, list_order
from agent.router import refund_terms
from agent.state import Flow, FlowStep
from agent.turn import Turn
from kb.search.words import terms
from tools.access import offers_proof
from tools.actions.registry import ACTIONS
from tools.items import named_in
from tools.orders.model import Order
from tools.refunds.model import Refusal
from tools.refunds.quotes import obstacle

_MOST_ORDERS = 8
_MOST_ITEMS = 20
_MOST_QUANTITIES = 5


async def advance(turn: Turn, proof: ProofResult = "") -> None:
    """`proof` is the outcome of the details that this message gave."""
    flows = turn.customer["flows"]
    place_photos(turn)
    for flow in list(flows):
        if flow["step"] != "exception" or flow["id"] in turn.touched:
            flow["step"] = await _next_step(turn, flow)
        if not flow["step"]:
            close_flow(turn, flow)
    flows.sort(key=lambda flow: _place_in_line(turn, flow))
    if flows and flows[0]["step"] != "exception":
        await _ask(turn, flows[0], proof)
    elif flows and flows[0]["id"] in turn.touched:
        turn.asking = "exception"


def remind(turn: Turn) -> None:
    """After a side question, say what the waiting flow still needs."""
    flow = waiting_flow(turn)
    if flow and flow["step"] != "exception" and turn.paragraphs and turn.asking in ("", "problem"):
        step = "code" if turn.customer["asking"] == "code" else flow["step"]
        turn.say(f"back_to_{'items' if step == 'quantity' else step}", order=flow["order"])
        turn.asking = "confirm_again" if step == "confirm" else step


def _place_in_line(turn: Turn, flow: Flow) -> tuple[int, bool]:
    """Summaries wait for the other flows' slots, but not for an order that was never proved."""
    is_old = flow["id"] not in turn.touched
    return {"confirm": 1, "proof": 2 * is_old, "exception": 3}.get(flow["step"], 0), is_old


async def _ask(turn: Turn, flow: Flow, proof: ProofResult) -> None:
    turn.asking = step = flow["step"]
    if await ask_by_mail(turn, flow):
        pass
    elif step == "order":
        await _ask_which_order(turn, flow, again=turn.customer["asking"] == "order")
    elif step == "proof":
        _ask_for_proof(turn, flow, proof)
    elif step == "confirm":
        await proposals.show_summaries(turn)
    elif step == "reason":
        await _ask_for_reason(turn, flow)
    else:
        await _ask_for_items(turn, flow)
    others = [other for other in turn.customer["flows"][1:] if other["step"] != "exception"]
    later = [other["order"] for other in others if other["order"] and other["kind"] in ACTIONS]
    if step in ("items", "quantity", "reason") and later:
        turn.confide(turn.voice("then_the_rest", orders=", ".join(later)))
    flow_button(turn, flow, turn.voice("button_back_out"), "back_out")


async def _next_step(turn: Turn, flow: Flow) -> FlowStep:
    """The slot that the flow lacks; "" once it is over."""
    if not flow["order"]:
        return "order"
    if (order := await own_order(turn, flow["order"])) is None:
        if flow["order"] not in turn.customer["unproved"]:
            turn.customer["unproved"].append(flow["order"])
        return "proof"
    discuss(turn, order.number)
    turn.used_tool("read_order", order.number)
    _warn_of_recalls(turn, order)
    if flow["kind"] == "status":
        await _show_status(turn, order)
        return ""
    if flow["kind"] not in ACTIONS:
        if not any(paragraph.by == "model" for paragraph in turn.paragraphs):
            turn.say("cannot_do")
        turn.hand_off(flow["kind"])
        return ""
    if flow["kind"] == "return" and flow["items"] is None:
        flow["items"] = await _preselected(turn, flow, order)
    if flow["items"] and not all(flow["items"].values()):
        return "quantity"
    if isinstance(quote := await proposals.quote(turn, flow), Refusal):
        return await proposals.refuse(turn, flow, quote)
    if flow["kind"] == "return" and (flow["items"] is None or flow["step"] == "items"):
        return "items"
    return "confirm" if flow["reason"] else "reason"


async def _preselected(turn: Turn, flow: Flow, order: Order) -> dict[str, int] | None:
    """The items that the customer has named, or the only one if their words can mean no other."""
    lines = await turn.services.refunds.returnable(turn.user, order.number)
    names = {item.id: item.name for item in order.items}
    said, flow["said"] = flow["said"], ""
    named = [lines[at] for at in named_in(said, [names[line.id] for line in lines])]
    unread = {term for term in terms(said) - terms(order.number) - refund_terms() if term.isalpha()}
    if not named and not unread and len(lines) == 1 and flow["step"] != "items":
        named = lines
    if named:
        flow["step"] = ""
    return {line.id: int(line.quantity == 1) for line in named} or None


def _warn_of_recalls(turn: Turn, order: Order) -> None:
    for item in order.items:
        recall = turn.library.recall_for(item.name, item.sku)
        if recall and (told := f"{order.number} {recall.source}") not in turn.customer["warned"]:
            turn.customer["warned"].append(told)
            turn.warn(recall, privately=True)


async def _show_status(turn: Turn, order: Order) -> None:
    refunds = await turn.services.refunds.of_user(turn.user)
    turn.confide(describe_order(turn.voice, order, refunds))
    if len(turn.customer["flows"]) == 1 and not turn.buttons:
        for action in ACTIONS.values():
            if not obstacle(order, action.kind, None):
                start_button(turn, action.kind, order.number)
        turn.button(turn.voice("button_other_order"), "start", "status|")
        turn.offer_person("asked")


async def _ask_which_order(turn: Turn, flow: Flow, *, again: bool) -> None:
    voice, unknown = turn.voice, turn.reading.located.unknown
    if unknown:
        turn.say("order_not_found", order=unknown[0][:40])
        if turn.services.orders_are_exports:
            turn.say("order_maybe_newer")
        turn.got_nowhere("order_not_found", ask=False)
    if orders := (await own_orders(turn))[:_MOST_ORDERS]:
        listed = [voice("pick_order"), *(list_order(voice, order) for order in orders)]
        turn.confide("\n".join(listed), neutral="pick_order_in_private")
        for order in orders:
            flow_button(turn, flow, order.number, "order", order.number)
    elif not unknown:
        turn.say("ask_order_if_so" if turn.sources else "ask_order_again" if again else "ask_order")


def _ask_for_proof(turn: Turn, flow: Flow, proof: ProofResult) -> None:
    half = proof == "needed" and turn.customer["asking"] == "proof"
    half = half and offers_proof(turn.message.text)
    key = "proof_wrong" if proof == "wrong" else "proof_incomplete" if half else "ask_proof"
    turn.say(key, order=flow["order"])
    if not turn.caller.confidential:
        turn.say("proof_privately")
        flow_button(turn, flow, turn.voice("button_form"), "proof")
    if proof == "wrong":
        turn.answered = False
        turn.offer_person("proof_locked")


async def _ask_for_items(turn: Turn, flow: Flow) -> None:
    voice, chosen = turn.voice, flow["items"] or {}
    lines = await turn.services.refunds.returnable(turn.user, flow["order"])
    if line := next((line for line in lines if chosen.get(line.id) == 0), None):
        turn.confide(voice("ask_quantity", item=line.name, quantity=line.quantity))
        for count in (*range(1, min(line.quantity, _MOST_QUANTITIES)), line.quantity):
            flow_button(turn, flow, str(count), "quantity", str(count))
        return
    currency = (await turn.services.access.order(turn.user, flow["order"])).currency
    listed = [f"{describe_line(line)}: {voice.money(line.price, currency)}" for line in lines]
    turn.confide("\n".join([voice("ask_items", order=flow["order"]), *listed]))
    for line in [line for line in lines if line.id not in chosen][:_MOST_ITEMS]:
        flow_button(turn, flow, line.name, "item", line.id)
    if len(lines) > 1:
        flow_button(turn, flow, voice("button_everything"), "item")


async def _ask_for_reason(turn: Turn, flow: Flow) -> None:
    await proposals.show_sum(turn, flow)
    turn.say("ask_reason")
    for reason in ACTIONS[flow["kind"]].reasons:
        flow_button(turn, flow, turn.voice(reason), "reason", reason)
    if flow["kind"] == "return":
        await proposals.offer_other_items(turn, flow)
