"""Which items a flow is about. A choice made from typed words is said, and a click undoes it."""

from agent.returns import proposals
from agent.returns.flows import fits_a_button, flow_button, is_on, offer_choices
from agent.routing.router import refund_terms
from agent.state import Flow
from agent.turn import Turn
from kb.catalogue.prices import MONEY
from kb.search.words import terms
from tools.actions.registry import ACTIONS
from tools.ledger.amounts import typed_amount
from tools.ledger.quote import Line, Quote, Refusal
from tools.orders.model import Order

_MOST_ITEMS = 20
_MOST_QUANTITIES = 5
_FAULTS = ("damaged", "wrong")


async def preselect(turn: Turn, flow: Flow, order: Order) -> None:
    """The items that the customer has named, or the only one if their words can mean no other."""
    kind, said, requests = flow["kind"], flow["said"], turn.services.requests
    if flow["items"] is not None or not (ACTIONS[kind].picks_items or (kind == "cancel" and said)):
        return
    lines = await requests.returnable(turn.user, order.number)
    named = _named(turn, said, lines, order)
    swapped_in = await requests.swapped_in(turn.user, order.number)
    names_swapped = bool(swapped_in and turn.library.picked(said, swapped_in))
    is_unsure = names_swapped or bool(swapped_in and not named) or _is_unsure(flow, named)
    unread = {term for term in terms(said) - terms(order.number) - refund_terms() if term.isalpha()}
    # What a swap or a claim says besides is seldom another item.
    is_plain = kind != "cancel" and not (unread and kind == "return")
    if len(lines) == 1 and flow["step"] != "items" and is_plain:
        named = lines
    if kind == "adjustment" and not flow["form"] and (amount := _amount_asked(said, order)):
        flow["form"] = {"amount": amount}
    if not (ACTIONS[kind].swaps_items or is_unsure):
        flow["said"] = ""
    if kind == "cancel":
        # "One of the mugs" names the whole of an order of three mugs, so they are asked how many.
        may_count = is_on(turn, "remove_items")
        whole = {line.id: 1 if may_count else line.quantity for line in named}
        is_all = not is_unsure and await requests.is_everything(turn.user, order.number, whole)
        if is_all or not (named or names_swapped):
            return
        flow["kind"] = "remove_items"
    if named and not is_unsure:
        flow["items"], flow["step"] = {line.id: int(line.quantity == 1) for line in named}, ""
        _say_what_was_picked(turn, flow, named, lines)


async def take_item_names(turn: Turn, flow: Flow) -> bool:
    """An answer to "which items?". False if it names none."""
    lines = await turn.services.requests.returnable(turn.user, flow["order"])
    named = [lines[at] for at in turn.library.picked(turn.text, [line.name for line in lines])]
    if _is_unsure(flow, named):
        flow["said"] = turn.text
    elif named:
        await choose_items(turn, flow, [line.id for line in named])
        _say_what_was_picked(turn, flow, named, lines)
    return bool(named)


async def choose_items(turn: Turn, flow: Flow, line_ids: list[str]) -> None:
    """Add these lines to a flow. No lines mean everything."""
    left = await turn.services.requests.returnable(turn.user, flow["order"])
    added = {line.id: int(line.quantity == 1) for line in left if line.id in line_ids}
    if not line_ids and ACTIONS[flow["kind"]].swaps_items:  # each needs its new item
        added = {line.id: line.quantity for line in left}
    if added or not line_ids:
        flow["items"], flow["step"] = {**(flow["items"] or {}), **added} if added else {}, ""
        flow["swaps"] = [swap for swap in flow["swaps"] if swap[0] not in line_ids]
        flow["said"] = flow["said"] if ACTIONS[flow["kind"]].swaps_items else ""


async def choose_the_others(turn: Turn, flow: Flow, line_ids: list[str]) -> None:
    left = await turn.services.requests.returnable(turn.user, flow["order"])
    if others := {line.id: line.quantity for line in left if line.id not in line_ids}:
        flow["items"], flow["swaps"], flow["said"], flow["step"] = others, [], "", ""


def place_the_claim(flow: Flow, quote: Quote) -> None:
    """One item's fault must not carry others past the rules, so they are asked which have it."""
    if flow["loose_claim"] and len(quote.lines) > 1 and _rests_on_a_fault(quote):
        flow["items"], flow["swaps"], flow["said"] = None, [], ""


async def ask_for_items(turn: Turn, flow: Flow) -> None:
    voice, chosen = turn.voice, flow["items"] or {}
    other = "" if flow["kind"] == "return" else "_other"
    lines = await turn.services.requests.returnable(turn.user, flow["order"])
    if line := next((line for line in lines if chosen.get(line.id) == 0), None):
        turn.say_privately(voice(f"ask_quantity{other}", item=line.name, quantity=line.quantity))
        for count in (*range(1, min(line.quantity, _MOST_QUANTITIES)), line.quantity):
            flow_button(turn, flow, str(count), "quantity", str(count))
        return
    order = await turn.services.access.order(turn.user, flow["order"])
    question = voice(f"ask_items{other}", order=order.number)
    if _rests_on_a_fault(await proposals.quote(turn, flow | {"items": None, "swaps": []})):
        question = voice(f"ask_items_{flow['claim']}", order=order.number)
        flow["loose_claim"] = False
    rows = [
        (line.name, f"{line.quantity} × {line.name}: {voice.money(line.price, order.currency)}")
        for line in lines
    ]
    free = [at for at, line in enumerate(lines) if line.id not in chosen][:_MOST_ITEMS]
    listed = offer_choices(turn, flow, "item", rows, {at: lines[at].id for at in free})
    turn.say_privately("\n".join([question, *listed]))
    if len(lines) > 1:
        flow_button(turn, flow, voice("button_everything"), "item")
    _offer_the_others(turn, flow, _named(turn, flow["said"], lines, order), lines)
    if swapped_in := await turn.services.requests.swapped_in(turn.user, order.number):
        turn.say_privately(voice("swapped_in", items=", ".join(swapped_in)))
        turn.offer_person("unable")


def _say_what_was_picked(turn: Turn, flow: Flow, named: list[Line], lines: list[Line]) -> None:
    """Only a model can tell an item that is asked for from one that is named to be kept."""
    if len(lines) > 1:
        turn.say_privately(turn.voice("picked", items=", ".join(line.name for line in named)))
        _offer_the_others(turn, flow, named, lines)


def _offer_the_others(turn: Turn, flow: Flow, named: list[Line], lines: list[Line]) -> None:
    ids = "\n".join(line.id for line in named)
    if 0 < len(named) < len(lines) and fits_a_button(ids):
        label = turn.voice("button_all_but", items=", ".join(line.name for line in named))
        flow_button(turn, flow, label, "all_but", ids)


def _amount_asked(text: str, order: Order) -> str:
    """The text's only sum, unless it is a price that they paid."""
    if len(sums := [found[0] for found in MONEY.finditer(text)]) != 1:
        return ""
    paid = {order.total, *(item.price * n for item in order.items for n in (1, item.quantity))}
    return "" if typed_amount(sums[0], order.currency, order.total) in paid else sums[0]


def _rests_on_a_fault(quote: Quote | Refusal) -> bool:
    if isinstance(quote, Refusal):
        return False
    return quote.exception in _FAULTS or (quote.kind == "replacement" and quote.claim in _FAULTS)


def _named(turn: Turn, text: str, lines: list[Line], order: Order) -> list[Line]:
    names = {item.id: item.name for item in order.items}
    return [lines[at] for at in turn.library.picked(text, [names[line.id] for line in lines])]


def _is_unsure(flow: Flow, named: list[Line]) -> bool:
    """Of several names, one may be the item to keep, or the one to get in another's place."""
    kind = flow["kind"]
    return len(named) > 1 and (kind in ("cancel", "replacement") or ACTIONS[kind].swaps_items)
