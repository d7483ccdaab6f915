"""Telling the store's own refunds from ours, which come to show in its figures too."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from tools.ledger.amounts import part_of
from tools.ledger.quote import Line
from tools.ledger.request import Request
from tools.orders.model import Order

_MAX_SUMS = 4096


@dataclass(frozen=True)
class StoreRefunds:
    """What was refunded outside the ledger."""

    amount: int  # on the likeliest reading
    unclear: int  # taken for ours on that reading, with nothing to prove it
    quantities: dict[str, int]
    shipping: bool


def store_refunds(
    order: Order, lines: Mapping[str, Line], shipping: int, requests: Sequence[Request]
) -> StoreRefunds:
    approved = [request for request in requests if request.stands and request.status != "pending"]
    tried = {request.id for request in approved if request.tried}
    proved = {id: amount for id, amount in order.our_refunds if id in tried}
    refunded = max(order.refunded - sum(proved.values()), 0)
    showing = [r for r in requests if r.id not in proved and _may_show(r, order)]

    ours = _units((r for r in approved if r.tried or r in showing), lines)
    quantities: Counter[str] = Counter()
    for item in order.items:
        seen = [request.store_quantities.get(item.id, 0) for request in approved]
        if item.id in lines:
            quantities[item.id] = max(item.refunded_quantity - ours[item.id], 0, *seen)
    named = sum(part_of(lines[line], count).amount for line, count in quantities.items())

    taken = _units(approved, lines) + quantities

    def priced_at(money: int) -> list[tuple[str, int]]:
        """The units, of any one line, that cost exactly this."""
        return [
            (line.id, count)
            for line in lines.values()
            if line.amount
            and (count := round(money * line.quantity / line.amount)) > 0
            and count <= line.quantity - taken[line.id]
            and part_of(line, count).amount == money
        ]

    # What the store had refunded before an approval cannot be that refund.
    before = [r.store_refunded for r in approved] + [r.separate for r in requests]
    floor = max([min(named, refunded), *before])
    growth = max(refunded - floor, 0)
    own = growth - _ours_within(growth, showing)
    if own and priced_at(growth) and not priced_at(own):
        own = growth  # the price of something else, rather than ours and an odd sum
    unproved = max(growth - sum(request.matched for request in requests), 0)
    own = min(own, unproved)
    amount = floor + own

    # Exports give a sum and no lines. A sum that fits just one thing was for that thing.
    unexplained = amount - named
    fits = priced_at(unexplained)
    for_shipping = 0 < shipping == unexplained
    if len(fits) == 1 and not for_shipping:
        quantities.update(dict(fits))
    return StoreRefunds(amount, unproved - own, dict(+quantities), for_shipping and not fits)


def lines_of(own: Iterable[Line], lines: Mapping[str, Line]) -> list[Line]:
    """A request's lines under today's ids, which differ once a shop moves to another source."""
    by_name = {line.name: line.id for line in lines.values()}
    return [
        line if line.id in lines else replace(line, id=by_name[line.name])
        for line in own
        if line.id in lines or line.name in by_name
    ]


def _may_show(request: Request, order: Order) -> bool:
    if request.to_credit and order.as_of:  # an export gives only money that was sent back
        return False
    if request.bounced and order.as_of:
        return True
    if request.status == "pending" or not request.stands:
        return False
    if request.waiting_for == "payout":
        return request.sent
    return request.waiting_for in (None, "staff_action", "staff_payment", "service")


def _ours_within(growth: int, requests: Sequence[Request]) -> int:
    """How much of it is ours. One that is not known to be paid counts only on an exact fit."""
    if growth in _sums(requests, growth):
        return growth
    return max(_sums([request for request in requests if request.status == "paid"], growth))


def _sums(requests: Iterable[Request], limit: int) -> set[int]:
    sums = {0}
    for request in requests:
        sums |= {total + request.amount for total in sums if total + request.amount <= limit}
        sums = set(heapq.nlargest(_MAX_SUMS, sums))
    return sums


def _units(requests: Iterable[Request], lines: Mapping[str, Line]) -> Counter[str]:
    units: Counter[str] = Counter()
    for request in requests:
        for line in lines_of(request.held_lines, lines):
            units[line.id] += line.quantity
    return units
