"""Proves that orders are the customer's. Code does it first, so that no model needs an address."""

from contextlib import suppress
from typing import Literal

from agent.returns.flows import waiting_flow
from agent.turn import Turn
from tools.access import NotProved, offers_proof
from tools.orders.model import Order
from tools.text import has_email, only_email

ProofResult = Literal["", "proved", "needed", "wrong", "locked"]
"""Of all the orders that a message was tried on. "" if there were none."""

_ORDERS_KEPT = 10
_LONGEST_DETAILS = 600


async def prove(turn: Turn) -> ProofResult:
    """Try the message's details on the orders that it names, or on those that wait for proof."""
    customer, text = turn.customer, turn.message.text
    named, flow = list(turn.reading.located.numbers), waiting_flow(turn)
    was_asked = flow is not None and flow["step"] == "proof" and not named
    # A name and its postcode may come apart, and an address before the order's number.
    details = text if has_email(text) else f"{customer['details']}\n{text}"[-_LONGEST_DETAILS:]
    # The figures in a question, such as "is there a 1200 watt one?", are no postcodes.
    if not (named or has_email(text) or ("?" not in text and (was_asked or offers_proof(text)))):
        return ""
    numbers = named or customer["unproved"]
    result = await _prove_each(turn, numbers, details)
    waiting = [flow["order"] for flow in customer["flows"] if flow["step"] == "proof"]
    unproved = dict.fromkeys((*numbers, *waiting))
    customer["unproved"] = [number for number in unproved if not await own_order(turn, number)]
    is_half = result in ("needed", "") and not turn.services.access.codes
    customer["details"] = details if is_half else ""
    # A stray number in an opening message was not meant as a postcode.
    return "needed" if result == "wrong" and not (was_asked or has_email(details)) else result


async def _prove_each(turn: Turn, numbers: list[str], details: str) -> ProofResult:
    """It stops at the first failure, so that one slip of the finger costs one attempt."""
    customer = turn.customer
    result: ProofResult = ""
    for number in numbers:
        # The address that proved another order is tried once, since a miss counts as a guess.
        unasked = customer["email"] and not has_email(details) and number not in customer["tried"]
        if unasked:
            customer["tried"] = [*customer["tried"], number][-_ORDERS_KEPT:]
        offered = f"{details}\n{customer['email']}" if unasked else details
        proof = await turn.services.access.prove(turn.user, number, offered)
        turn.used_tool(f"prove_ownership: {proof.outcome}", number)
        if proof.outcome in ("wrong", "locked"):
            turn.context.has_effects = True
            return proof.outcome
        if proof.outcome == "proved":
            discuss(turn, number)
        if proof.method == "email":
            customer["email"] = only_email(details) or customer["email"]
        result = "needed" if result == "needed" else proof.outcome
    return result


async def own_order(turn: Turn, number: str) -> Order | None:
    with suppress(NotProved):
        return await turn.services.access.order(turn.user, number)
    return None


async def own_orders(turn: Turn, also: tuple[str, ...] = ()) -> list[Order]:
    """Those at their own addresses, and those that they have proved among these numbers."""
    orders = {order.number: order for order in await turn.services.access.recent(turn.user)}
    for number in dict.fromkeys((*reversed(turn.customer["orders"]), *also)):
        if number not in orders and (order := await own_order(turn, number)):
            orders[number] = order
    return list(orders.values())


def discuss(turn: Turn, number: str) -> None:
    """Note a proved order as the one under discussion."""
    customer = turn.customer
    if customer["order"] != number:
        customer["order"], customer["request"] = number, ""
    customer["orders"] = [*(n for n in customer["orders"] if n != number), number][-_ORDERS_KEPT:]
