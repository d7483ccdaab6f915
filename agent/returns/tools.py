"""The returns agent's tools. They only propose, and reach only the caller's proved orders."""

from typing import Literal

from langchain_core.tools import BaseTool, ToolException, tool

from agent.advisor.tools import CurrentTurn, catalogue, offer_person, search, transfer
from agent.returns import proposals, requests
from agent.returns.flows import are_alike, open_flow, set_aside
from agent.returns.identify import discuss, own_order
from agent.returns.order_details import describe_prices
from agent.returns.proposing import order_meant
from agent.returns.statements import quoted
from agent.state import Flow
from agent.turn import Turn
from tools.actions.registry import ACTIONS
from tools.orders.numbers import choose

_LONGEST_WISH = 200


@tool(return_direct=True)
async def show_order(turn: CurrentTurn, order: str = "") -> str:
    """Show an order's status, items and tracking, or ask for the number or proof it needs."""
    open_flow(turn, "status", order_meant(turn, order))
    return "Shown."


@tool(return_direct=True)
async def show_prices(order: str, items: list[int], turn: CurrentTurn) -> str:
    """Show some of an order's items, by their numbers, with what each cost and their total."""
    number = order_meant(turn, order)
    if (own := await own_order(turn, number) if number else None) is None:
        raise ToolException("That order is not proved to be theirs. show_order asks for the proof.")
    if not items or not set(items) <= set(range(1, len(own.items) + 1)):
        raise ToolException("The order's list has no such items.")
    discuss(turn, number)
    turn.intent = "order_status"
    turn.say_privately(describe_prices(turn.voice, own, items))
    return "Shown."


@tool(return_direct=True)
async def send_request(order: str, turn: CurrentTurn) -> str:
    """Send an order's proposals to a manager, only if their last message clearly agrees to the
    summary. Drop any that they do not agree to first."""
    flows = _flows_meant(turn, order)
    turn.touched.update(flow["id"] for flow in flows)
    sent = [not turn.message.action and await proposals.send(turn, f, turn.words) for f in flows]
    return "Sent." if all(sent) else "Not sent. The desk shows the summary and asks them."


@tool(return_direct=True)
async def drop_proposal(turn: CurrentTurn, order: str = "", kind: str = "") -> str:
    """Drop an order's unsent proposals that they no longer want: all, or the one of this kind."""
    for flow in _flows_meant(turn, order, kind):
        set_aside(turn, flow)
        turn.touched.add(flow["id"])
    return "Dropped."


@tool(return_direct=True)
async def show_requests(turn: CurrentTurn, order: str = "") -> str:
    """Show how their sent requests stand, with the sums, the total, the manager's note and a
    button to withdraw each."""
    number = order_meant(turn, order)
    if not await requests.report(turn, (number,) if number else ()):
        raise ToolException("They have sent no such request. show_order gives the store's refunds.")
    return "Shown."


@tool(return_direct=True)
async def add_photos(order: str, turn: CurrentTurn) -> str:
    """Add the photos that they just sent to the pending request for this order."""
    number = order_meant(turn, order)
    request = next((r for r in await requests.pending(turn) if r.order == number), None)
    if request is None or not turn.customer["photos"]:
        raise ToolException("There is no new photo, or no pending request for that order.")
    await requests.add_photos(turn, request.id)
    return "Added."


@tool(return_direct=True)
async def cannot_do(wish: str, turn: CurrentTurn) -> str:
    """Tell them that you cannot do one thing, and offer a person. `wish` is the few words that
    name it, copied from their last message."""
    if not wish.strip() or wish.casefold() not in turn.words_in_full.casefold():
        raise ToolException("Their last message does not have those words.")
    turn.say_privately(f"{turn.voice('cannot_arrange')}\n{quoted(wish[:_LONGEST_WISH])}")
    turn.answered = False
    turn.offer_person("unable")
    return "Told."


@tool(return_direct=True)
async def hand_off(
    why: Literal["asked", "unable", "danger", "legal", "anger", "guidance"],
    turn: CurrentTurn,
    order: str = "",
) -> str:
    """Fetch a person now. "danger": injury or a risk to health. "legal": also a chargeback."""
    number = choose(order, turn.known_orders) or ""
    if number and await own_order(turn, number):
        discuss(turn, number)
    turn.intent = "human"
    turn.hand_off(why)
    return "The team has been asked."


@tool(return_direct=True)
async def transfer_to_advisor(turn: CurrentTurn) -> str:
    """For a message that is only a general question on products or the shop. Write nothing."""
    return transfer(turn, "product_advisor")


def _flows_meant(turn: Turn, typed: str, kind: str = "") -> list[Flow]:
    flows = [f for f in turn.customer["flows"] if not kind or are_alike(f["kind"], kind)]
    orders = {flow["order"] for flow in flows}
    number = next(iter(orders)) if len(orders) == 1 and not typed.strip() else choose(typed, orders)
    if not (meant := [flow for flow in flows if flow["order"] == number]):
        raise ToolException("There is no such open proposal.")
    return [flow for flow in meant if flow["kind"] in ACTIONS] or meant


TOOLS: list[BaseTool] = [
    send_request,
    drop_proposal,
    show_order,
    show_prices,
    show_requests,
    add_photos,
    search,
    catalogue,
    offer_person,
    cannot_do,
    hand_off,
    transfer_to_advisor,
]
