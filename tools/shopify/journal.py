"""What Deskhand has set out to change in an order, kept in a metafield of that order.

Edits and returns take no idempotency key. So the plan is written down first, with the lines as
they were, and comparing it with the order tells at any later time whether it has been carried out.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, TypeAdapter


class LineState(NamedTuple):
    id: str
    sku: str
    quantity: int
    removed: int  # other than by Deskhand's refunds
    is_free: bool


class Plan(BaseModel):
    request: str
    attempt: str
    before: dict[str, int]  # every line that the order had, with its removed units
    remove: dict[str, int]
    add: list[tuple[str, int]]  # SKUs and quantities
    is_replacement: bool = False
    session: str = ""  # the staged edit
    invoicing: str = ""  # the attempt that last set out to send the invoice
    mails: list[str] = []  # the e-mails that were there before it
    invoiced: bool = False


PLANS = TypeAdapter(list[Plan])


class Journal:
    def __init__(self, plans: Sequence[Plan], lines: Sequence[LineState]) -> None:
        self.plans = list(plans)
        self._lines = lines
        self._removed: Counter[str] = Counter()
        self._added: dict[str, list[str]] = {}
        # The newest first: a plan that failed must not be credited with a later one's change.
        for plan in reversed(plans):
            if (added := self._match(plan)) is not None:
                self._added[plan.request] = added
                self._removed.update(plan.remove)

    def plan(self, request: str) -> Plan | None:
        return next((plan for plan in self.plans if plan.request == request), None)

    def is_made(self, request: str) -> bool:
        """Whether the order shows the whole change, by whoever's hand."""
        return request in self._added

    def is_partly_made(self, plan: Plan) -> bool:
        skus = {sku.casefold() for sku, _ in plan.add}
        is_added = any(line.sku.casefold() in skus for line in self._new_lines(plan))
        return is_added or any(self._removed_since(plan).values())

    def added_by(self, line: str) -> str:
        return next((request for request, lines in self._added.items() if line in lines), "")

    @property
    def replacements(self) -> set[str]:
        """The lines that only send another line again."""
        plans = (plan for plan in self.plans if plan.is_replacement)
        return {line for plan in plans for line in self._added.get(plan.request, ())}

    def _match(self, plan: Plan) -> list[str] | None:
        """The lines that the plan has added; None if it is not carried out."""
        removed = self._removed_since(plan)
        if any(removed.get(line, 0) < count for line, count in plan.remove.items()):
            return None
        new = [line for line in self._new_lines(plan) if line.is_free or not plan.is_replacement]
        added = []
        for sku, count in plan.add:
            fits = (n for n in new if (n.sku.casefold(), n.quantity) == (sku.casefold(), count))
            if (line := next(fits, None)) is None:
                return None
            new.remove(line)
            added.append(line.id)
        return added

    def _new_lines(self, plan: Plan) -> list[LineState]:
        known = set(plan.before).union(*self._added.values())
        return [line for line in self._lines if line.id not in known]

    def _removed_since(self, plan: Plan) -> dict[str, int]:
        return {
            line.id: max(line.removed - plan.before.get(line.id, 0) - self._removed[line.id], 0)
            for line in self._lines
            if line.id in plan.remove
        }
