"""Holding a ledger entry against its order as it is now, before money is promised or moved."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime

from tools.actions.registry import ACTIONS
from tools.ledger.balance import Balance
from tools.ledger.quote import Quote, RefusalReason
from tools.ledger.request import BY_HAND, Request
from tools.ledger.store_refunds import lines_of
from tools.orders.model import Item, Order


def review(
    request: Request, order: Order, others: Sequence[Request], now: datetime, click: str = ""
) -> Request | None:
    """None if the entry still holds; else it is renewed for a manager, or has lapsed."""
    change = _change(request, order, others)
    if change is None:
        return None
    undecided = replace(request, decided_by="", note="", service="")
    if request.waiting_for in BY_HAND:
        figures = Quote(**{field.name: getattr(request, field.name) for field in fields(Quote)})
        undecided = replace(undecided, with_staff=figures)
    if isinstance(change, str):
        # The store's own refund of a dropped item holds that item from now on.
        freed = replace(undecided, status="denied", waiting_for=None)
        lapsed = undecided.closed() if request.new_items else freed
        return lapsed.after("lapsed", now, note=change, click=click)
    return replace(
        undecided,
        status="pending",
        waiting_for="manager",
        version=request.version + 1,
        requested=change.amount,
        **change.figures,
    ).after("renewed", now, click=click)


def holds_if_paid(request: Request, order: Order, others: Sequence[Request]) -> bool:
    """Whether the order is as it was approved, apart from showing this very refund."""
    readings = [request]
    if order.refunded >= request.store_refunded + request.amount:
        readings.append(replace(request, sent=True, moved=request.amount))
    return any(_change(each, order, others, doubts=False) is None for each in readings)


def _before_attempts(order: Order, request: Request) -> Order:
    """Shopify takes the items off an order even if the money fails, which is no store refund."""
    if not request.tried:
        return order
    own = {line.id: line.quantity for line in request.held_lines}

    def restored(item: Item) -> Item:
        earlier = min(request.store_quantities.get(item.id, 0), item.refunded_quantity)
        count = max(item.refunded_quantity - own.get(item.id, 0), earlier)
        return replace(item, refunded_quantity=count)

    refunded = max(order.refunded - request.moved, 0)
    return replace(order, items=tuple(map(restored, order.items)), refunded=refunded)


def _change(
    request: Request, order: Order, others: Sequence[Request], *, doubts: bool = True
) -> Quote | RefusalReason | None:
    # It holds nothing against itself, but what managers have said on its card counts.
    balance = Balance(
        _before_attempts(order, request), [*others, replace(request, status="denied")]
    )
    if request.is_underway:
        return _change_underway(request, balance)
    cancelling = request.kind == "cancel"
    # Stopping the order is what the approval asked for, so it is no change.
    stopping = cancelling and request.last("approved") is not None
    state = replace(order, cancelled=order.cancelled and not stopping, refunded=balance.at_store)
    reason = ACTIONS[request.kind].obstacle(state)
    if reason and reason not in ("not_shipped", "in_transit"):
        return reason
    if not (request.lines or request.amount or cancelling):
        return None  # no figure of the order bears on it
    asked = {line.id: line.quantity for line in lines_of(request.lines, balance.whole)}
    quantities = balance.quantities if cancelling else asked
    earned = request.rule.refund_shipping == "faulty" or balance.is_everything(quantities)
    shipping = bool(request.shipping) and earned
    most = None if request.refunds_lines else _still_owed(request, balance)
    quote = balance.price(request.kind, quantities, shipping=shipping, most=most)
    if stopping:
        same = quote.amount <= request.requested  # more once an authorised payment is captured
    else:
        same = (quote.basis, quote.shipping) == (request.basis, request.shipping)
    if request.changes_order:  # it may be free, but needs every one of its items
        is_void = _units(quote) != _units(request)
    else:
        is_void = not (quote.amount or (cancelling and not order.received))
        is_void = is_void or not (quote.lines or cancelling)
    if is_void:
        return "already_refunded" if asked else "no_such_items"
    if doubts and request.status == "pending":
        same &= (quote.in_doubt, quote.store_unclear) == (request.in_doubt, request.store_unclear)
    elif doubts and quote.in_doubt:
        same &= request.amount <= quote.certain
    return None if same and request.amount <= balance.money else quote


def _change_underway(request: Request, balance: Balance) -> Quote | RefusalReason | None:
    """Carrying it out changes the order's items, total and state, so only its money is checked."""
    order = balance.order
    if order.cancelled and not request.is_done:
        return "cancelled"
    left = balance.money + min(max(request.order_total - order.total, 0), request.amount)
    if (amount := min(_still_owed(request, balance), left, request.amount)) == request.amount:
        return None
    if request.is_done and not amount:
        return "already_refunded"
    return replace(request, amount=amount, store_refunded=balance.at_store, as_of=order.as_of)


def _still_owed(request: Request, balance: Balance) -> int:
    """A refund that the store has made since the request may be this very difference."""
    return max(request.requested - max(balance.at_store - request.store_refunded, 0), 0)


def _units(quote: Quote) -> list[tuple[str, int]]:
    return sorted((line.name, line.quantity) for line in quote.lines)
