"""Return some or all of an order's items for a refund."""

from collections.abc import Sequence

from pydantic import Field

from tools.actions.base import Action, Units, lines_named
from tools.ledger.checks import Case, judge_return
from tools.ledger.quote import Ask, Fault, Quote, Refusal
from tools.orders.model import Order


class UnitsBack(Units):
    arrived: Fault | None = Field(None, description="Only if they say that this item came so")


def fault_of(items: Sequence[UnitsBack]) -> Fault | None:
    return next((units.arrived for units in items if units.arrived), None)


def without_fault(order: Order, items: Sequence[UnitsBack]) -> dict[str, int] | None:
    sound = [units for units in items if not units.arrived]
    return lines_named(order, sound) if len(sound) < len(items) else None


class ReturnItems(Action):
    """Propose to return items of one order for a refund."""

    kind = "return"
    title = "Refund"
    reasons = ("reason_changed_mind", "reason_unsuitable", "reason_damaged", "reason_wrong")

    items: list[UnitsBack] = Field([], description="All that they want to return from this order")

    def ask(self, order: Order | None) -> Ask:
        return Ask(self.kind, lines_named(order, self.items), fault_of(self.items))

    def sound_lines(self, order: Order) -> dict[str, int] | None:
        return without_fault(order, self.items)

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        return case.shortfall() or case.worth_asking(judge_return(case))
