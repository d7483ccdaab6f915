"""Holding a ledger entry against its order as it is now, before money is promised or moved."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from tools.orders.model import Item, Order
from tools.refunds.balance import Balance
from tools.refunds.model import Quote, Refund, RefusalReason
from tools.refunds.quotes import obstacle
from tools.refunds.store_refunds import lines_of


def review(
    refund: Refund, order: Order, others: Sequence[Refund], now: datetime, click: str = ""
) -> Refund | None:
    """None if the entry still holds; else it is renewed for a manager, or has lapsed."""
    change = _change(refund, Balance(_before_attempts(order, refund), others))
    if change is None:
        return None
    undecided = replace(refund, decided_by="", note="", service="")
    if isinstance(change, str):
        lapsed = replace(undecided, status="denied", waiting_for=None)
        return lapsed.after("lapsed", now, note=change, click=click)
    return replace(
        undecided,
        status="pending",
        waiting_for="manager",
        version=refund.version + 1,
        lines=change.lines,
        shipping=change.shipping,
        adjustment=change.adjustment,
        amount=change.amount,
        requested=change.amount,
        currency=change.currency,
        order_total=change.order_total,
        store_refunded=change.store_refunded,
        store_quantities=change.store_quantities,
        basis=change.basis,
        as_of=change.as_of,
    ).after("renewed", now, click=click)


def _before_attempts(order: Order, refund: Refund) -> Order:
    """Shopify takes the items off an order even if the money fails, which is no store refund."""
    if not refund.tried:
        return order
    own = {line.id: line.quantity for line in refund.lines}

    def restored(item: Item) -> Item:
        earlier = min(refund.store_quantities.get(item.id, 0), item.refunded_quantity)
        count = max(item.refunded_quantity - own.get(item.id, 0), earlier)
        return replace(item, refunded_quantity=count)

    refunded = max(order.refunded - refund.moved, 0)
    return replace(order, items=tuple(map(restored, order.items)), refunded=refunded)


def _change(refund: Refund, balance: Balance) -> Quote | RefusalReason | None:
    order, cancelling = balance.order, refund.kind == "cancel"
    # Stopping the order is what the approval asked for, so it is no change.
    stopping = cancelling and refund.last("approved") is not None
    reason = obstacle(replace(order, cancelled=False) if stopping else order, refund.kind, None)
    if reason and reason != "not_shipped":
        return reason
    covered = refund.amount <= balance.money
    if stopping and covered:
        return None
    asked = {line.id: line.quantity for line in lines_of(refund, balance.whole)}
    quantities = balance.quantities if cancelling else asked
    earned = refund.rule.refund_shipping == "faulty" or balance.is_everything(quantities)
    quote = balance.price(refund.kind, quantities, shipping=bool(refund.shipping) and earned)
    if not quote.amount or not (quote.lines or cancelling):
        return "already_refunded" if asked else "no_such_items"
    same = (quote.basis, quote.shipping) == (refund.basis, refund.shipping)
    return None if same and covered else quote
