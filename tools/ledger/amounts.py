"""What was paid for each line of an order. The parts always add up to the minor unit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

from kb.money import currencies_of, digits_of, to_minor
from tools.ledger.quote import Line
from tools.orders.model import Order


def share_out(amount: int, weights: Sequence[int]) -> list[int]:
    """Split in proportion; odd units go to the largest remainders. No weight, no share."""
    whole = sum(weights)
    if not whole:
        return [0] * len(weights)
    shares = [amount * weight // whole for weight in weights]
    by_remainder = sorted(range(len(weights)), key=lambda i: -(amount * weights[i] % whole))
    for index in by_remainder[: amount - sum(shares)]:
        shares[index] += 1
    return shares


def paid_for(order: Order) -> tuple[dict[str, Line], int]:
    """Each whole line by its id, and the shipping. Together they never pass the order's worth."""
    total = order.total + order.uncharged
    items = [item for item in order.items if item.quantity > 0 and item.price >= 0]
    prices = [item.price * item.quantity for item in items]
    own = [min(max(item.discount or 0, 0), p) for item, p in zip(items, prices, strict=True)]
    nets = [price - discount for price, discount in zip(prices, own, strict=True)]
    shipping = max(order.shipping, 0)
    nets, shipping = _take_off(max(order.discount - sum(own), 0), nets, shipping)

    taxes = [0] * len(items)
    if not order.taxes_included and sum(nets) + shipping != total:
        taxes = [max(item.tax or 0, 0) for item in items]
        rest = max(order.tax - sum(taxes), 0)
        untaxed = [net if item.tax is None else 0 for item, net in zip(items, nets, strict=True)]
        shares = share_out(rest, untaxed)
        taxes = [tax + share for tax, share in zip(taxes, shares, strict=True)]
        if shipping:
            shipping += rest - sum(shares)

    # A total below its parts means a discount that the source does not state.
    nets, shipping = _take_off(max(sum(nets) + sum(taxes) + shipping - total, 0), nets, shipping)
    if sum(taxes) > total:
        taxes = share_out(max(total, 0), taxes)
    lines = {
        i.id: _line(Line(id=i.id, name=i.label, quantity=i.quantity, sku=i.sku), p, p - net, tax)
        for i, p, net, tax in zip(items, prices, nets, taxes, strict=True)
    }
    return lines, shipping


def part_of(line: Line, quantity: int) -> Line:
    """Some of a line's units. Rounding is down, so the last unit makes up the difference."""
    if quantity >= line.quantity:
        return line
    price, net, tax = (
        value * quantity // line.quantity
        for value in (line.price, line.price - line.discount, line.tax)
    )
    return _line(replace(line, quantity=quantity), price, price - net, tax)


def without(line: Line, taken: Line) -> Line:
    quantity = max(line.quantity - taken.quantity, 0)
    if not quantity:
        return Line(id=line.id, name=line.name, quantity=0)
    price = line.price * quantity // line.quantity
    net = min(max(line.price - line.discount - (taken.price - taken.discount), 0), price)
    return _line(replace(line, quantity=quantity), price, price - net, max(line.tax - taken.tax, 0))


def lowered(line: Line, amount: int) -> Line:
    """The line after part of its money has been refunded, its tax in proportion."""
    amount = min(amount, line.amount)
    off_goods, off_tax = share_out(amount, [line.price - line.discount, line.tax])
    return _line(line, line.price, line.discount + off_goods, line.tax - off_tax)


def typed_amount(text: str, currency: str, whole: int) -> int:
    """What a manager typed: an amount, or a percentage of `whole`. 0 unless it is plainly one."""
    if not (found := re.fullmatch(r"([^\d.,-]*)(\d{1,15})(?:[.,](\d{1,9}))?(\D*)", text.strip())):
        return 0
    marks = [mark for part in (found[1], found[4]) if (mark := part.strip())]
    decimals = found[3] or ""
    number = Decimal(f"{found[2]}.{decimals}")
    if marks in (["%"], ["\N{FULLWIDTH PERCENT SIGN}"]):
        return int((whole * number / 100).to_integral_value(ROUND_HALF_UP))
    # With more decimals than the currency has, the mark groups thousands: "1,200" is not 1.20.
    exact = len(decimals) <= digits_of(currency)
    own = all(currency in currencies_of(mark) for mark in marks)
    return to_minor(number, currency) if exact and own else 0


def _take_off(discount: int, nets: list[int], shipping: int) -> tuple[list[int], int]:
    """Lower the goods by a discount, and the shipping by whatever they cannot take."""
    on_goods = min(discount, sum(nets))
    rest = [net - share for net, share in zip(nets, share_out(on_goods, nets), strict=True)]
    return rest, max(shipping - (discount - on_goods), 0)


def _line(line: Line, price: int, discount: int, tax: int) -> Line:
    return replace(line, price=price, discount=discount, tax=tax, amount=price - discount + tax)
