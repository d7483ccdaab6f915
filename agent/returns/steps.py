"""Takes every open flow as far as its slots allow, then asks for the next slot with buttons."""

from agent.returns import choosing, proposals, swaps
from agent.returns.codes import ask_by_mail
from agent.returns.flows import (
    ask_of,
    close_flow,
    fitted,
    flow_button,
    is_on,
    place_photos,
)
from agent.returns.identify import ProofResult, discuss, own_order, own_orders
from agent.returns.order_details import list_order
from agent.returns.status import show_status
from agent.state import Flow, FlowStep
from agent.turn import Turn
from tools.access import offers_proof
from tools.actions.registry import ACTIONS
from tools.ledger.quote import Refusal
from tools.orders.model import Order

_MOST_ORDERS = 8
_LAST_BUTTONS = ("all_but", "back_out")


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
    turn.buttons.sort(key=lambda button: button["action"] in _LAST_BUTTONS)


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
    elif step == "new_item":
        await swaps.ask_for_new_item(turn, flow)
    elif step == "form":
        turn.say(f"ask_form_{flow['kind']}", order=flow["order"])
        flow_button(turn, flow, turn.voice(f"button_form_{flow['kind']}"), "form", flow["kind"])
    else:
        await choosing.ask_for_items(turn, flow)
    others = [other for other in turn.customer["flows"][1:] if other["step"] != "exception"]
    others = [other for other in others if other["order"] not in ("", flow["order"])]
    later = dict.fromkeys(other["order"] for other in others if other["kind"] in ACTIONS)
    if step not in ("order", "proof", "confirm") and later:
        turn.say_privately(turn.voice("then_the_rest", orders=", ".join(later)))
    flow_button(turn, flow, turn.voice("button_back_out"), "back_out")


async def _next_step(turn: Turn, flow: Flow) -> FlowStep:
    """The slot that the flow lacks; "" once it is over."""
    if not is_on(turn, flow["kind"]):
        turn.say("turned_off")
        turn.offer_person("unable", ask=True)
        return ""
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
        await show_status(turn, flow, order)
        return ""
    await choosing.preselect(turn, flow, order)
    await _fit_the_kind(turn, flow, order)
    return await _missing_slot(turn, flow)


async def _missing_slot(turn: Turn, flow: Flow) -> FlowStep:
    action = ACTIONS[flow["kind"]]
    if flow["items"] and not all(flow["items"].values()):
        return "quantity"
    if isinstance(quote := await proposals.quote(turn, flow), Refusal):
        return await proposals.refuse(turn, flow, quote)
    choosing.place_the_claim(flow, quote)
    if action.picks_items and (flow["items"] is None or flow["step"] == "items"):
        return "items"
    if not action.is_complete(ask_of(flow)):
        return "form" if action.form else "new_item"
    if flow["kind"] == "replacement":
        if not flow["claim"]:  # it decides whether there is anything to send back
            return "reason"
        flow["reason"] = flow["reason"] or turn.voice(f"reason_{flow['claim']}")
    return "confirm" if flow["reason"] or not action.reasons else "reason"


async def _fit_the_kind(turn: Turn, flow: Flow, order: Order) -> None:
    flow["kind"], items = fitted(flow["kind"], order), flow["items"]
    if flow["kind"] != "remove_items" or items is None:
        return
    if not items or await turn.services.requests.is_everything(turn.user, order.number, items):
        flow["kind"], flow["items"] = "cancel", None


def _warn_of_recalls(turn: Turn, order: Order) -> None:
    for item in order.items:
        turn.owned.update(each.product for each in turn.library.choices_for(item.name, item.sku))
        recall = turn.library.recall_for(item.name, item.sku)
        if recall and (told := f"{order.number} {recall.source}") not in turn.customer["warned"]:
            turn.customer["warned"].append(told)
            turn.warn(recall, privately=True)


async def _ask_which_order(turn: Turn, flow: Flow, *, again: bool) -> None:
    voice, unknown = turn.voice, turn.reading.located.unknown
    if unknown:
        turn.say("order_not_found", order=unknown[0][:40])
        if turn.services.orders_are_exports:
            turn.say("order_maybe_newer")
        turn.got_nowhere("order_not_found", ask=False)
    if orders := (await own_orders(turn))[:_MOST_ORDERS]:
        listed = [voice("pick_order"), *(list_order(voice, order) for order in orders)]
        turn.say_privately("\n".join(listed), neutral="pick_order_in_private")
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


async def _ask_for_reason(turn: Turn, flow: Flow) -> None:
    if flow["kind"] != "replacement":
        await proposals.show_sum(turn, flow)
    turn.say("ask_claim" if flow["kind"] == "replacement" else "ask_reason")
    for reason in ACTIONS[flow["kind"]].reasons:
        flow_button(turn, flow, turn.voice(reason), "reason", reason)
    await proposals.offer_other_items(turn, flow)
