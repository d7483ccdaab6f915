"""What is left to refund of an order, and the price of a request against it."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence

from tools.ledger.amounts import lowered, paid_for, part_of, share_out, without
from tools.ledger.quote import Kind, Line, Quote
from tools.ledger.request import Request
from tools.ledger.store_refunds import lines_of, store_refunds
from tools.orders.model import Order

_SWAPS = ("exchange", "change_items")


class Balance:
    """An order, less the store's refunds and every ledger entry that stands against it."""

    def __init__(self, order: Order, requests: Sequence[Request]) -> None:
        self.order = order
        self.standing = [request for request in requests if request.stands]
        self.whole, shipping = paid_for(order)
        self._store = store_refunds(order, self.whole, shipping, requests)
        held_lines, held = self._held()
        self.at_store = self._store.amount
        self.money = max(order.received - self.at_store - held, 0)

        left = dict(self.whole)
        explained = shipping if self._store.shipping else 0
        self._shipping = max(shipping - explained - sum(r.shipping for r in self.standing), 0)
        for line_id, quantity in self._store.quantities.items():
            taken = part_of(left[line_id], quantity)
            left[line_id] = without(left[line_id], taken)
            explained += taken.amount
        for request in self.standing:
            self._pass_on_adjustments(request, left)
            for line in held_lines[request.id]:
                left[line.id] = without(left[line.id], line)
            if request.kind == "adjustment":
                about = lines_of(request.lines, self.whole)
                shares = share_out(request.amount, [line.amount for line in about])
                for line, share in zip(about, shares, strict=True):
                    left[line.id] = lowered(left[line.id], share)
        self.lines: dict[str, Line] = {key: line for key, line in left.items() if line.quantity}

        # Money that is gone, for no line in particular, comes off the last things returned.
        gone = max(self._store.amount - explained, 0) + order.total - order.received
        gone += sum(min(r.adjustment, 0) for r in self.standing)
        undecided = sum(r.in_doubt for r in self.standing if r.status == "pending")
        gone -= sum(r.in_doubt for r in self.standing) - undecided  # approved without that part
        self._gone = max(gone, 0)

        # The same two figures if the unclear sum was a separate refund after all.
        unclear = max(self._store.unclear - undecided, 0)
        self._worst = (max(gone + unclear, 0), self.money - unclear)

    @property
    def quantities(self) -> dict[str, int]:
        return {key: line.quantity for key, line in self.lines.items()}

    @property
    def swapped_in(self) -> list[str]:
        """The names of what the customer has got by a swap, and the order does not list."""
        listed = {name for item in self.order.items for name in (item.sku, item.label) if name}
        made = (r for r in self.standing if r.kind in _SWAPS and r.is_done)
        new = (item for request in made for item in request.new_items)
        return list(dict.fromkeys(n.name for n in new if listed.isdisjoint((n.sku, n.name))))

    def is_everything(self, quantities: Mapping[str, int]) -> bool:
        """Whether the customer would be left with nothing of the order."""
        listed = {item.added_by for item in self.order.items}
        swapped = (r for r in self.standing if r.kind in _SWAPS and r.id not in listed)
        return self.is_all_that_is_listed(quantities) and not any(swapped)

    def is_all_that_is_listed(self, quantities: Mapping[str, int]) -> bool:
        return all(quantities.get(key, 0) >= line.quantity for key, line in self.lines.items())

    def price(
        self, kind: Kind, quantities: Mapping[str, int], *, shipping: bool, most: int | None = None
    ) -> Quote:
        """The sum for as many of these units as are left, or `most` of it."""
        lines = tuple(
            part_of(line, quantities[key]) for key, line in self.lines.items() if key in quantities
        )
        postage = self._shipping if shipping or kind == "cancel" else 0
        worth = sum(line.amount for line in lines) + postage
        wanted = worth if most is None else min(worth, most)
        paid = (wanted if kind in _SWAPS else worth) - self._unpaid_for(kind, lines)
        left = sum(line.amount for line in self.lines.values()) + postage
        amount, certain = (
            max(money if kind == "cancel" else min(wanted, paid, left - gone, money), 0)
            for gone, money in ((self._gone, self.money), self._worst)
        )
        return Quote(
            order=self.order.number,
            kind=kind,
            lines=lines,
            shipping=postage,
            adjustment=amount - wanted,
            amount=amount,
            currency=self.order.currency,
            order_total=self.order.total,
            ordered={line.id: self.whole[line.id].quantity for line in lines},
            store_refunded=self._store.amount,
            store_quantities=self._store.quantities,
            store_unclear=self._store.unclear if certain < amount else 0,
            in_doubt=amount - certain,
            basis=self._basis(),
            as_of=self.order.as_of,
            practice=self.order.practice,
        )

    def _pass_on_adjustments(self, swap: Request, left: dict[str, Line]) -> None:
        """Money that was given back on an item stays off the line that the store adds for it."""
        new = [left[i.id] for i in self.order.items if i.added_by == swap.id and i.id in left]
        old, amounts = lines_of(swap.lines, self.whole), [line.amount for line in new]
        worth = sum(line.amount for line in old)
        off = sum(part_of(self.whole[line.id], line.quantity).amount for line in old) - worth
        if not swap.adjustment:  # a lower refund of the difference has made up for some of it
            off = min(off, sum(amounts) - (worth + swap.charge - swap.amount))
        for line, share in zip(new, share_out(max(off, 0), amounts), strict=True):
            left[line.id] = lowered(line, share)

    def _unpaid_for(self, kind: Kind, lines: Sequence[Line]) -> int:
        """What is still owed for dearer items comes off their refund, or off any change's."""
        if not self.order.uncharged:
            return 0
        # Once a change is made, the store has taken it off the debt itself.
        taken = sum(min(r.adjustment, 0) for r in self.standing if not r.is_done)
        debt = max(self.order.outstanding + taken, 0)
        if kind in (*_SWAPS, "remove_items"):
            return debt
        new = {item.id for item in self.order.items if item.added_by}
        return min(debt, sum(line.amount for line in lines if line.id in new))

    def _held(self) -> tuple[dict[str, list[Line]], int]:
        """The units that each entry holds, and the money that they all do.

        Some stores show an edited order as if it had always been so, with fewer units and a lower
        total. Those must not come off twice, so the edits are undone one by one, newest first.
        """
        counts = Counter({key: line.quantity for key, line in self.whole.items()})
        total, money = self.order.total, 0
        held: dict[str, list[Line]] = {}
        for request in sorted(self.standing, key=lambda each: each.created_at, reverse=True):
            held[request.id], is_shown = [], False
            for own in request.held_lines:
                line = next(iter(lines_of([own], self.whole)), own)
                missing = request.ordered.get(own.id, 0) - counts[line.id]
                shown = min(max(missing, 0), own.quantity) if request.is_underway else 0
                counts[line.id] += shown
                is_shown |= bool(shown)
                if line.id in self.whole and shown < own.quantity:
                    held[request.id].append(part_of(line, own.quantity - shown))
            drop = min(max(request.order_total - total, 0), request.amount) if is_shown else 0
            total += drop - request.charge * is_shown
            money += request.amount - drop
        return held, money

    def _basis(self) -> str:
        order = self.order
        lines = sorted((line.id, line.quantity, line.amount) for line in self.whole.values())
        # With money, the sum shows the change; which lines it is put down to may shift without one.
        named = [] if self._store.amount else sorted(self._store.quantities.items())
        figures = (order.currency, order.total, order.received, lines, self._store.amount, named)
        return hashlib.sha256(repr(figures).encode()).hexdigest()[:16]
