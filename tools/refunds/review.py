"""Holding a ledger entry against its order as it is now, before money is promised or moved."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime

from tools.actions.registry import ACTIONS
from tools.orders.model import Item, Order
from tools.refunds.balance import Balance
from tools.refunds.model import BY_HAND, Quote, Refund, RefusalReason
from tools.refunds.store_refunds import lines_of


def review(
    refund: Refund, order: Order, others: Sequence[Refund], now: datetime, click: str = ""
) -> Refund | None:
    """None if the entry still holds; else it is renewed for a manager, or has lapsed."""
    change = _change(refund, order, others)
    if change is None:
        return None
    undecided = replace(refund, decided_by="", note="", service="")
    if refund.waiting_for in BY_HAND:
        figures = Quote(**{field.name: getattr(refund, field.name) for field in fields(Quote)})
        undecided = replace(undecided, with_staff=figures)
    if isinstance(change, str):
        # The store's own refund of a dropped item holds that item from now on.
        freed = replace(undecided, status="denied", waiting_for=None)
        lapsed = undecided.closed() if refund.new_items else freed
        return lapsed.after("lapsed", now, note=change, click=click)
    return replace(
        undecided,
        status="pending",
        waiting_for="manager",
        version=refund.version + 1,
        requested=change.amount,
        **change.figures,
    ).after("renewed", now, click=click)


def holds_if_paid(refund: Refund, order: Order, others: Sequence[Refund]) -> bool:
    """Whether the order is as it was approved, apart from showing this very refund."""
    readings = [refund]
    if order.refunded >= refund.store_refunded + refund.amount:
        readings.append(replace(refund, sent=True, moved=refund.amount))
    return any(_change(each, order, others, doubts=False) is None for each in readings)


def _before_attempts(order: Order, refund: Refund) -> Order:
    """Shopify takes the items off an order even if the money fails, which is no store refund."""
    if not refund.tried:
        return order
    own = {line.id: line.quantity for line in refund.held_lines}

    def restored(item: Item) -> Item:
        earlier = min(refund.store_quantities.get(item.id, 0), item.refunded_quantity)
        count = max(item.refunded_quantity - own.get(item.id, 0), earlier)
        return replace(item, refunded_quantity=count)

    refunded = max(order.refunded - refund.moved, 0)
    return replace(order, items=tuple(map(restored, order.items)), refunded=refunded)


def _change(
    refund: Refund, order: Order, others: Sequence[Refund], *, doubts: bool = True
) -> Quote | RefusalReason | None:
    # It holds nothing against itself, but what managers have said on its card counts.
    balance = Balance(_before_attempts(order, refund), [*others, replace(refund, status="denied")])
    if refund.is_underway:
        return _change_underway(refund, balance)
    cancelling = refund.kind == "cancel"
    # Stopping the order is what the approval asked for, so it is no change.
    stopping = cancelling and refund.last("approved") is not None
    state = replace(order, cancelled=order.cancelled and not stopping, refunded=balance.at_store)
    reason = ACTIONS[refund.kind].obstacle(state)
    if reason and reason not in ("not_shipped", "in_transit"):
        return reason
    if not (refund.lines or refund.amount or cancelling):
        return None  # no figure of the order bears on it
    asked = {line.id: line.quantity for line in lines_of(refund.lines, balance.whole)}
    quantities = balance.quantities if cancelling else asked
    earned = refund.rule.refund_shipping == "faulty" or balance.is_everything(quantities)
    shipping = bool(refund.shipping) and earned
    most = None if refund.refunds_lines else _still_owed(refund, balance)
    quote = balance.price(refund.kind, quantities, shipping=shipping, most=most)
    if stopping:
        same = quote.amount <= refund.requested  # more once an authorised payment is captured
    else:
        same = (quote.basis, quote.shipping) == (refund.basis, refund.shipping)
    if refund.changes_order:  # it may be free, but needs every one of its items
        is_void = _units(quote) != _units(refund)
    else:
        is_void = not (quote.amount or (cancelling and not order.received))
        is_void = is_void or not (quote.lines or cancelling)
    if is_void:
        return "already_refunded" if asked else "no_such_items"
    if doubts and refund.status == "pending":
        same &= (quote.in_doubt, quote.store_unclear) == (refund.in_doubt, refund.store_unclear)
    elif doubts and quote.in_doubt:
        same &= refund.amount <= quote.certain
    return None if same and refund.amount <= balance.money else quote


def _change_underway(refund: Refund, balance: Balance) -> Quote | RefusalReason | None:
    """Carrying it out changes the order's items, total and state, so only its money is checked."""
    order = balance.order
    if order.cancelled and not refund.is_done:
        return "cancelled"
    left = balance.money + min(max(refund.order_total - order.total, 0), refund.amount)
    if (amount := min(_still_owed(refund, balance), left, refund.amount)) == refund.amount:
        return None
    if refund.is_done and not amount:
        return "already_refunded"
    return replace(refund, amount=amount, store_refunded=balance.at_store, as_of=order.as_of)


def _still_owed(refund: Refund, balance: Balance) -> int:
    """A refund that the store has made since the request may be this very difference."""
    return max(refund.requested - max(balance.at_store - refund.store_refunded, 0), 0)


def _units(quote: Quote) -> list[tuple[str, int]]:
    return sorted((line.name, line.quantity) for line in quote.lines)
