"""Swap items for others before the order ships. A model proposes it as it does an exchange."""

from collections.abc import Iterator

from tools.actions.base import Action
from tools.actions.exchange import swapped
from tools.ledger.checks import Case
from tools.ledger.quote import Quote, Refusal


class ChangeItems(Action):
    kind = "change_items"
    title = "Item change"
    before_shipping = True
    swaps_items = True

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        old = case.balance.price(cls.kind, case.quantities, shipping=False)
        return case.shortfall() or swapped(case, old)

    @classmethod
    def staff_steps(cls, request: Quote) -> Iterator[str]:
        for new in request.new_items:
            old = f"{new.quantity} × {request.name_of(new.line)}"
            yield f"Before it ships, take {old} off the order and add {new.described}."
