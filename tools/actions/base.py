"""An action is a pydantic model of what it needs. Its docstring and fields are a model's tool."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import ClassVar

from pydantic import BaseModel, Field

from tools.ledger.checks import Case
from tools.ledger.quote import Ask, Claim, Kind, Quote, Refusal, RefusalReason
from tools.orders.model import Order


class Units(BaseModel):
    item: int = Field(description="Its number in the order's list")
    quantity: int


class Action(BaseModel):
    kind: ClassVar[Kind]
    title: ClassVar[str]
    """What managers call it."""
    reasons: ClassVar[tuple[str, ...]] = ()
    """The fixed messages that are offered as buttons for the reason. With none, none is asked."""
    picks_items: ClassVar[bool] = True
    before_shipping: ClassVar[bool] = False
    swaps_items: ClassVar[bool] = False
    form: ClassVar[type[BaseModel] | None] = None
    """What buttons cannot ask for. Each field is a line of a Slack form."""

    order: str = Field("", description="Its number; empty if unknown")
    reason: str = Field("", description="Why, quoted from the customer, if they have said")

    def ask(self, order: Order | None) -> Ask:
        """What a model has proposed, by line ids. ValueError if the order has no such item."""
        return Ask(self.kind)

    def shortlists(self, order: Order) -> dict[str, list[str]]:
        """By line id, the new items that a model would have the customer choose from."""
        return {}

    def sound_lines(self, order: Order) -> dict[str, int] | None:
        """The lines with no fault of their own, where others have one."""
        return None

    @classmethod
    def is_complete(cls, ask: Ask) -> bool:
        """A quote can be made of less, so that a refusal comes before any further question."""
        if cls.swaps_items and not (ask.lines and not ask.unswapped):
            return False
        return cls.form is None or ask.form is not None

    @classmethod
    def obstacle(cls, order: Order, claim: Claim | None = None) -> RefusalReason | None:
        """What in the order's state rules it out, whatever the policy says."""
        if order.cancelled:
            return "cancelled"
        if not (order.paid or cls.before_shipping):
            return "unpaid"
        if order.refunded >= order.total > 0:
            return "already_refunded"
        if cls.before_shipping:
            return None if order.fulfilment in ("unshipped", "unknown") else "shipped"
        # Someone who holds a damaged item knows better than the record whether it was shipped.
        holds_it = claim in ("damaged", "wrong")
        return "not_shipped" if order.fulfilment == "unshipped" and not holds_it else None

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        """Hold it against the order and the policy, and work out the sums."""
        raise NotImplementedError

    @classmethod
    def staff_steps(cls, request: Quote) -> Iterator[str]:
        """What staff do in the store, money aside, where Deskhand cannot."""
        return iter(())


def lines_named(order: Order | None, items: Iterable[Units]) -> dict[str, int] | None:
    """Quantities by line id; None if there are none, or the order is not proved yet."""
    if order is None:
        return None
    chosen: Counter[str] = Counter()
    for units in items:
        if not 1 <= units.item <= len(order.items):
            raise ValueError(f"The order has no item {units.item}.")
        item = order.items[units.item - 1]
        chosen[item.id] += units.quantity
        if units.quantity < 1 or chosen[item.id] > item.quantity:
            raise ValueError(f"The order has {item.quantity} of item {units.item}.")
    return dict(chosen) or None
