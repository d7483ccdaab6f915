"""What each button of a flow does. None of them needs a model."""

from typing import cast, get_args

import orjson

from agent.returns import choosing, proposals, requests, swaps
from agent.returns.flows import open_flow, turn_to, waiting_flow
from agent.returns.steps import advance
from agent.state import Flow, FlowKind
from agent.turn import Turn
from tools.actions.registry import ACTIONS
from tools.ledger.quote import Claim

_CLAIMS: dict[str, Claim] = {f"reason_{claim}": claim for claim in get_args(Claim)}


async def press(turn: Turn, action: str, value: str) -> None:
    turn.intent = "refund"
    first, _, rest = value.partition("|")
    flow = next((flow for flow in turn.customer["flows"] if flow["id"] == first), None)
    if action == "withdraw":
        await requests.withdraw(turn, value)
    elif action == "attach":
        await requests.add_photos(turn, value)
    elif action == "start" and first in get_args(FlowKind):
        order, _, claim = rest.partition("|")
        flow = open_flow(turn, cast(FlowKind, first), order)
        flow["claim"] = _CLAIMS.get(f"reason_{claim}", flow["claim"])
        await advance(turn)
    elif action == "confirm":
        await _confirm(turn, value)
    elif action == "back_out" and (flow or not value):
        await _back_out(turn, flow or waiting_flow(turn))
    elif flow is None:
        turn.say("stale_button")
    else:
        turn.touched.add(flow["id"])
        turn_to(turn, flow["kind"])
        await _fill(turn, flow, action, rest)
        await advance(turn)


async def _back_out(turn: Turn, flow: Flow | None) -> None:
    """Drop the flow, with the others whose summaries were shown beside its own."""
    flows, is_joint = turn.customer["flows"], flow and flow["step"] == "confirm"
    flows[:] = [f for f in flows if f is not flow and not (is_joint and f["step"] == "confirm")]
    turn.customer["photos"] = []
    turn.say("backed_out")
    await advance(turn)


async def _confirm(turn: Turn, value: str) -> None:
    """`value` names the summaries under the button. A typed yes without one means the last."""
    flows = [flow for flow in turn.customer["flows"] if flow["shown"]]
    meant = [f for f in flows if f"{f['id']}|{f['shown']}" in value.split() or not value]
    if not meant and not turn.changed_requests:
        turn.say("stale_button")
    for flow in meant:
        await proposals.send(turn, flow)
    await advance(turn)


async def _fill(turn: Turn, flow: Flow, action: str, value: str) -> None:
    items = flow["items"] or {}
    if action == "order":
        if value != flow["order"]:
            if flow["order"] and flow["kind"] == "adjustment":
                flow["form"] = None  # the amount was for the other order
            flow["order"], flow["items"], flow["swaps"], flow["step"] = value, None, [], ""
    elif flow["kind"] not in ACTIONS:
        return
    elif action == "reason" and value in (*ACTIONS[flow["kind"]].reasons, *_CLAIMS):
        is_for_a_claim = flow["kind"] == "replacement"  # whose items were chosen as the faulty ones
        own_words = flow["reason"] if is_for_a_claim and not flow["claim"] else ""
        flow["reason"], flow["claim"] = own_words or turn.voice(value), _CLAIMS.get(value)
        flow["loose_claim"] = not is_for_a_claim
    elif action == "quantity":
        left = await turn.services.requests.returnable(turn.user, flow["order"])
        line = next((line for line in left if items.get(line.id) == 0), None)
        if line and int(value) <= line.quantity:
            items[line.id] = int(value)
    elif action in ("more_items", "change_items"):
        flow["items"], flow["step"] = (flow["items"] if action == "more_items" else None), "items"
        flow["swaps"], flow["said"] = flow["swaps"] if flow["items"] else [], ""
    elif action == "item":
        await choosing.choose_items(turn, flow, [value] if value else [])
    elif action == "all_but":
        await choosing.choose_the_others(turn, flow, value.split("\n"))
    else:
        _change_the_terms(flow, action, value)


def _change_the_terms(flow: Flow, action: str, value: str) -> None:
    if action == "new_item":
        swaps.choose_new_item(flow, value)
    elif action == "swap_again":
        flow["swaps"], flow["shortlists"] = [], {}
    elif action == "form" and ACTIONS[flow["kind"]].form:
        flow["form"] = orjson.loads(value)
    elif action == "money":
        flow["wants_money"] = bool(value)
    elif action == "credit":
        flow["to_credit"] = bool(value)
    elif action == "switch" and value in ACTIONS:
        flow["kind"] = ACTIONS[value].kind
        flow["items"] = flow["items"] if ACTIONS[value].picks_items else None
