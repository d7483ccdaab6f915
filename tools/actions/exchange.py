"""Send another size, colour or product for an item that has arrived."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from tools.actions.base import Action, lines_named
from tools.actions.return_items import UnitsBack, fault_of, without_fault
from tools.ledger.checks import Case, judge_return
from tools.ledger.quote import Ask, Claim, NewItem, Quote, Refusal, RefusalReason, Swap
from tools.orders.model import Order

_MOST_NEAREST = 20


class UnitsSwapped(UnitsBack):
    new: str = Field("", description="The code of the one option that fits")
    nearest: list[str] = Field(
        [], description="Or the codes to choose from, best first, even if that one is out of stock"
    )


class ExchangeItems(Action):
    """Propose to swap items of one order for different options or products, shipped or not."""

    kind = "exchange"
    title = "Exchange"
    swaps_items = True

    items: list[UnitsSwapped] = Field([], description="All that they want to swap in this order")

    def ask(self, order: Order | None) -> Ask:
        lines = lines_named(order, self.items)
        swaps = tuple(
            Swap(order.items[units.item - 1].id, units.quantity, units.new.strip())
            for units in self.items
            if order and units.new.strip()
        )
        return Ask(self.kind, lines, fault_of(self.items), swaps)

    def shortlists(self, order: Order) -> dict[str, list[str]]:
        return {
            order.items[units.item - 1].id: units.nearest[:_MOST_NEAREST] for units in self.items
        }

    def sound_lines(self, order: Order) -> dict[str, int] | None:
        return without_fault(order, self.items)

    @classmethod
    def obstacle(cls, order: Order, claim: Claim | None = None) -> RefusalReason | None:
        # Many sources never learn of a delivery, so only a carrier's word counts against one.
        on_its_way = order.fulfilment == "shipped" and not order.delivered_at and not claim
        on_its_way = on_its_way and any(parcel.status for parcel in order.parcels)
        on_its_way = on_its_way and not any(parcel.is_delivered for parcel in order.parcels)
        return super().obstacle(order, claim) or ("in_transit" if on_its_way else None)

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        allowed = case.shortfall() or judge_return(case)
        return allowed if isinstance(allowed, Refusal) else swapped(case, allowed)

    @classmethod
    def staff_steps(cls, request: Quote) -> Iterator[str]:
        for new in request.new_items:
            yield f"Send {new.described} in place of {request.name_of(new.line)}."


def swapped(case: Case, old: Quote) -> Quote | Refusal:
    """`old` with the new items, and the difference in price.

    List prices are compared, so another size costs nothing even if a code was used. What comes
    back is at the rate that was paid: with the order's discount off, and its tax on.
    """
    items, new_items = {item.id: item for item in case.order.items}, []
    lines = {line.id: line for line in old.lines}
    for swap in case.ask.swaps:
        choice = case.choice(swap.new)
        if choice is None or choice.in_stock is False:
            reason: RefusalReason = "out_of_stock" if choice else "not_sold"
            return replace(case.refuse(reason), items=(choice.name if choice else swap.new[:80],))
        if swap.line not in lines or swap.quantity < 1 or case.ask.unswapped.get(swap.line, 0) < 0:
            return case.refuse("no_such_items")
        if choice == case.choice_for(items[swap.line]):  # the same again is a replacement
            return case.refuse("same_item")
        new_items.append(NewItem.of(choice, swap.line, swap.quantity))
    more = sum(new.price - items[new.line].price * new.quantity for new in new_items)
    listed, paid = (sum(getattr(line, f) for line in old.lines) for f in ("price", "amount"))
    back = max(-more, 0) * paid // max(listed, 1)
    quantities = {line.id: line.quantity for line in old.lines}
    sums = case.balance.price(case.ask.kind, quantities, shipping=False, most=back)
    return replace(old, **sums.figures, new_items=tuple(new_items), charge=max(more, 0))
