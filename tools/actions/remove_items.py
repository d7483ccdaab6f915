"""Drop some items before the order ships, and refund them."""

from collections.abc import Iterator

from pydantic import Field

from tools.actions.base import Action, Units, lines_named
from tools.ledger.checks import Case
from tools.ledger.quote import Ask, Quote, Refusal
from tools.orders.model import Order


class RemoveItems(Action):
    """Propose to cancel some items of an order that has not shipped, and keep the rest."""

    kind = "remove_items"
    title = "Item removal"
    before_shipping = True

    items: list[Units] = Field([], description="All that they want to drop from this order")

    def ask(self, order: Order | None) -> Ask:
        return Ask(self.kind, lines_named(order, self.items))

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        return case.shortfall() or case.balance.price(cls.kind, case.quantities, shipping=False)

    @classmethod
    def staff_steps(cls, request: Quote) -> Iterator[str]:
        for line in request.lines:
            yield f"Before it ships, take {line.quantity} × {line.name} off the order."
