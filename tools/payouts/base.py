"""What the ledger needs from a service that moves money."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from tools.ledger.quote import Kind, NewItem
from tools.orders.model import Address, Order


class OutcomeUnknown(Exception):
    """The service gave no clear answer (a time-out, a 5xx, throttling). Money may have moved."""


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """One attempt to carry out one request. Money goes to the order's own payment method."""

    # Fixed in the ledger beforehand; it changes only when a manager retries a definite failure.
    # Send it as the idempotency key, and store it on the refund so that `find` works for good.
    key: str
    request_id: str
    order: Order  # freshly read
    kind: Kind
    lines: Mapping[str, int]  # Item.id to quantity
    shipping: int  # the part of `amount` that is shipping
    amount: int  # pay exactly this, in minor units of the order's currency
    # What the amount has allowed for: the store's own refunds, and the ledger's other entries.
    store_refunded: int = 0
    others: frozenset[str] = frozenset()
    # The rest is only for a service that holds orders.
    new_items: tuple[NewItem, ...] = ()
    address: Address | None = None
    charge: int = 0  # to be invoiced to the customer, never taken
    off_debt: int = 0  # what comes off an unpaid invoice instead of being refunded
    to_credit: bool = False
    is_done: bool = False  # the change is made, and only the money is left

    @property
    def changes_order(self) -> bool:
        return bool(self.new_items or self.address) or self.kind == "remove_items"


@dataclass(frozen=True)
class PayoutResult:
    """`paid` only if the service says that money moved, `failed` only if it surely did not."""

    status: Literal["paid", "pending", "failed"]
    reference: str = ""
    cause: str = ""  # of a failure, for managers
    moved: int = 0  # of a failure across several payment methods: the part that did go out
    changed: bool = False  # the order is changed, although the money is pending or has failed


class Payout(Protocol):
    """Its calls raise OutcomeUnknown when they cannot tell."""

    @property
    def name(self) -> str:
        """The service, as managers know it."""

    @property
    def holds_orders(self) -> bool:
        """Whether it is the store too, and so can cancel or change an order and give credit."""

    def covers(self, order: Order) -> bool:
        """Whether this service took the order's payment. If not, staff pay by hand."""

    async def pay(self, instruction: Instruction) -> PayoutResult:
        """Refund. A service that holds orders first makes the change, or cancels."""

    async def find(self, instruction: Instruction) -> PayoutResult | None:
        """How the attempt with this key stands; None if the service surely has no such refund."""

    async def unseen_refunds(self, instruction: Instruction) -> str:
        """For managers, the refunds that it has and the amount does not allow for; "" if none."""
