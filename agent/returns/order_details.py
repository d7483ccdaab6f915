"""An order as a customer or a model reads it: templates filled from the order."""

from collections.abc import Collection, Sequence
from functools import partial

from agent.returns.news import describe_request
from agent.returns.statements import paragraphs
from agent.wording import Voice
from tools.ledger.request import Request
from tools.orders.model import Order, Parcel

_ITEMS_LISTED = 3


def describe_order(
    voice: Voice, order: Order, requests: Sequence[Request], *, with_skus: bool = False
) -> str:
    state, lines = _state(order), [_headline(voice, order)]
    if order.delivered_at and not any(parcel.delivered_at for parcel in order.parcels):
        lines.append(voice("order_arrived", day=voice.day(order.delivered_at)))
    if state == "unknown" and order.status:
        lines.append(voice("order_store_status", status=order.status))
    lines += [
        voice("parcel", number=number, details=_parcel(voice, parcel))
        for number, parcel in enumerate(order.parcels, start=1)
    ]
    if state in ("shipped", "partly_shipped") and not any(p.tracking for p in order.parcels):
        lines.append(voice("no_tracking"))
    standing = [
        describe_request(voice, r) for r in requests if r.order == order.number and r.stands
    ]
    return paragraphs("\n".join(lines), _contents(voice, order, with_skus), *standing)


def describe_prices(voice: Voice, order: Order, numbers: Collection[int]) -> str:
    """Some of its items, by their places from 1, and what they add up to."""
    money = partial(voice.money, currency=order.currency)
    items = [item for number, item in enumerate(order.items, start=1) if number in numbers]
    lines = [f"• {i.quantity} × {i.label}: {money(i.quantity * i.price)}" for i in items]
    if len(items) > 1:
        lines.append(voice("quote_total", amount=money(sum(i.quantity * i.price for i in items))))
    if order.discount or order.shipping or (order.tax and not order.taxes_included):
        lines.append(voice("prices_before_extras"))
    return "\n".join([voice("prices_in_order", order=order.number), *lines])


def list_order(voice: Voice, order: Order) -> str:
    """One line of a list to pick from."""
    items = ", ".join(item.label for item in order.items[:_ITEMS_LISTED])
    return f"• {_headline(voice, order)} {items}{'…' * (len(order.items) > _ITEMS_LISTED)}"


def _state(order: Order) -> str:
    return "cancelled" if order.cancelled else order.fulfilment


def _headline(voice: Voice, order: Order) -> str:
    return voice(f"order_{_state(order)}", order=order.number, placed=voice.day(order.placed_at))


def _contents(voice: Voice, order: Order, with_skus: bool) -> str:
    """The items are numbered, which is also how a model names them."""
    money = partial(voice.money, currency=order.currency)
    lines = [
        voice(
            "order_item", number=n, quantity=item.quantity, item=item.label, price=money(item.price)
        )
        + (f", code {item.sku}" if with_skus and item.sku else "")
        for n, item in enumerate(order.items, start=1)
    ]
    extras = {
        "quote_discount": -order.discount,
        "quote_tax": 0 if order.taxes_included else order.tax,
        "quote_shipping": order.shipping,
    }
    lines += [f"{voice(key)}: {money(amount)}" for key, amount in extras.items() if amount]
    lines.append(voice("order_total" if order.paid else "order_unpaid", amount=money(order.total)))
    if order.refunded:
        lines.append(voice("order_store_refunded", amount=money(order.refunded)))
    return "\n".join(lines)


def _parcel(voice: Voice, parcel: Parcel) -> str:
    status = parcel.status.replace("_", " ").lower()
    if parcel.delivered_at:
        status = voice("delivered_on", day=voice.day(parcel.delivered_at))
    carried = f"{parcel.carrier} {parcel.tracking}".strip()
    return ", ".join(filter(None, [carried, status, parcel.url]))
