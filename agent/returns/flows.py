"""A customer's open flows: opening one, finding the one that waits, and offering some to start."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import cast

from agent.routing.router import Guess
from agent.state import Flow, FlowKind, blank_flow
from agent.turn import Turn
from tools.actions.registry import ACTIONS
from tools.ledger.quote import Ask, Kind, Swap
from tools.ledger.request import MAX_PHOTOS
from tools.orders.model import Order
from tools.text import words

MOST_FLOWS = 8
_LONGEST_LABEL = 75  # Slack's limit
_LONGEST_VALUE = 1700  # of Slack's 2,000; the rest says which conversation it is
INTENT_OF_KIND: dict[FlowKind, str] = {
    "return": "refund",
    "cancel": "cancel",
    "status": "order_status",
    "exchange": "human",
    "change_items": "human",
    "remove_items": "cancel",
    "change_address": "human",
    "replacement": "refund",
    "adjustment": "refund",
}
_KIND_OF_GUESS: dict[str, FlowKind] = {
    "exchange": "exchange",
    "address_change": "change_address",
    "adjustment": "adjustment",
    "refund": "return",
    "cancel": "cancel",
    "order_status": "status",
}


def kind_of(guess: Guess) -> FlowKind | None:
    return _KIND_OF_GUESS.get(guess.topic) or _KIND_OF_GUESS.get(guess.intent)


def turn_to(turn: Turn, kind: FlowKind) -> None:
    turn.kind, turn.intent = kind, INTENT_OF_KIND[kind]


def ask_of(flow: Flow) -> Ask:
    return Ask(
        cast(Kind, flow["kind"]),
        flow["items"] or None,
        flow["claim"],
        tuple(Swap(*swap) for swap in flow["swaps"]),
        flow["form"],
        flow["wants_money"],
        flow["to_credit"],
    )


def is_on(turn: Turn, kind: FlowKind) -> bool:
    """Whether the shop lets customers ask for this, on some order at least."""
    return kind == "status" or any(are_alike(kind, on) for on in turn.services.requests.kinds)


def are_alike(kind: str, other: str) -> bool:
    return kind == other or {kind, other} == {"exchange", "change_items"}


def fitted(kind: FlowKind, order: Order | None) -> FlowKind:
    """To a customer, swapping an item is one wish, before and after it ships."""
    if order is None or not are_alike(kind, "exchange"):
        return kind
    return "change_items" if order.fulfilment == "unshipped" else "exchange"


def waiting_flow(turn: Turn) -> Flow | None:
    """The flow that the desk asked about last. A refused one waits only for the next message."""
    flow = next(iter(turn.customer["flows"]), None)
    is_over = flow and flow["step"] == "exception" and turn.customer["asking"] != "exception"
    return None if is_over else flow


def open_flow(turn: Turn, kind: FlowKind, order: str) -> Flow:
    """The flow of this kind for this order, or the one that was waiting to hear which order."""
    flows = turn.customer["flows"]
    flow = next(
        (f for f in flows if are_alike(f["kind"], kind) and f["order"] in (order, "")), None
    )
    if flow is None:
        seed = f"{turn.message.id} {kind} {order}".encode()
        flows.append(flow := blank_flow(hashlib.sha256(seed).hexdigest()[:12], kind, order))
    flow["order"] = order
    for other in [other for other in flows if other is not flow]:
        kinds = {kind, other["kind"]}
        clashes = other["order"] == order and "cancel" in kinds and kinds <= ACTIONS.keys()
        is_stranded = not other["order"] and other["id"] not in turn.touched and kind != "status"
        if clashes or is_stranded:
            close_flow(turn, other)
    if len(flows) > MOST_FLOWS:
        set_aside(turn, next(other for other in flows if other is not flow))
    turn.touched.add(flow["id"])
    turn_to(turn, kind)
    return flow


def close_flow(turn: Turn, flow: Flow) -> None:
    turn.customer["flows"].remove(flow)
    turn.buttons = [each for each in turn.buttons if not each["value"].startswith(flow["id"])]


def set_aside(turn: Turn, flow: Flow) -> None:
    """Close a flow, and say so unless it was refused anyway or never shown."""
    close_flow(turn, flow)
    if flow["step"] not in ("", "exception"):
        turn.say("set_aside" if flow["order"] else "backed_out", order=flow["order"])


def is_about_goods(flow: Flow) -> bool:
    """Whether the customer has the goods, so that a photo or a fault may bear on it."""
    return flow["kind"] in ACTIONS and not ACTIONS[flow["kind"]].before_shipping


def place_photos(turn: Turn) -> None:
    """Give the photos that belong to no flow to the one that this turn is about."""
    customer = turn.customer
    meant = [
        flow
        for flow in filter(is_about_goods, customer["flows"])
        if flow["id"] in turn.touched or flow is waiting_flow(turn)
    ]
    if meant and customer["photos"]:
        flow = max(meant, key=lambda flow: flow["id"] in turn.touched)
        flow["photos"], customer["photos"] = [*flow["photos"], *customer["photos"]][:MAX_PHOTOS], []


def flow_button(turn: Turn, flow: Flow, label: str, action: str, value: str = "") -> None:
    """A button that works only while this flow is open."""
    turn.button(label, action, f"{flow['id']}|{value}")


def with_answers(value: str, answers: Mapping[str, object]) -> str:
    """For a button that opens a form filled in. It must be shown in private."""
    filled = f"{value}|{json.dumps(answers, ensure_ascii=False)}"
    return filled if fits_a_button(filled) else value


def fits_a_button(value: str) -> bool:
    return len(json.dumps(value, ensure_ascii=False)) <= _LONGEST_VALUE


def offer_choices(
    turn: Turn, flow: Flow, action: str, rows: Sequence[tuple[str, str]], values: Mapping[int, str]
) -> list[str]:
    """A button for each row that has a value, and the list to show. A row is a label and a line.

    Both are numbered if some labels would look alike.
    """
    are_clear = len({tuple(words(label[: _LONGEST_LABEL - 1])) for label, _ in rows}) == len(rows)
    for at, value in values.items():
        flow_button(turn, flow, f"{at + 1}. " * (not are_clear) + rows[at][0], action, value)
    return [f"{'•' if are_clear else f'{n}.'} {line}" for n, (_, line) in enumerate(rows, start=1)]


def start_button(turn: Turn, kind: FlowKind, order: str = "") -> None:
    if is_on(turn, kind):
        turn.button(turn.voice(f"button_start_{kind}"), "start", f"{kind}|{order}")


def offer_flows(turn: Turn, guess: Guess) -> None:
    """When the guess is unsure, a button for each flow among the two likeliest intents."""
    if not (guess.is_sure or turn.caller.bystander) and turn.services.has_orders():
        for kind in filter(None, map(kind_of, (guess, *guess.others[:1]))):
            start_button(turn, kind)


def remind(turn: Turn) -> None:
    """After a side question, say what the waiting flow still needs."""
    flow = waiting_flow(turn)
    if flow and flow["step"] != "exception" and turn.paragraphs and turn.asking in ("", "problem"):
        step = "code" if turn.customer["asking"] == "code" else flow["step"]
        is_general = step in ("order", "code", "proof", "confirm", "reason")
        is_return = flow["kind"] == "return"
        key = step if is_general else "items" if is_return else "request"
        turn.say(f"back_to_{key}", order=flow["order"])
        turn.asking = "confirm_again" if step == "confirm" else step
