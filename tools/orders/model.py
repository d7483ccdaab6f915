"""An order as every source gives it. Money is in minor units of the order's currency."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import date, datetime
from typing import Literal, Protocol
from zoneinfo import ZoneInfo

Fulfilment = Literal["unshipped", "partly_shipped", "shipped", "delivered", "unknown"]


class OrderSourceError(Exception):
    """Orders cannot be read just now. The message is for staff and holds no customer's details."""


class UnreadableOrder(OrderSourceError):
    """The latest export has this order, but what it says of it is not understood."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    """Where a parcel goes."""

    name: str = ""
    line1: str = ""
    line2: str = ""
    city: str = ""
    region: str = ""
    postcode: str = ""
    country: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, astuple(self)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """One line of an order."""

    # Unique in the order and the same in every export of it: see `numbers.line_ids`.
    id: str
    name: str
    quantity: int
    price: int  # of one unit, before discounts
    sku: str = ""
    variant: str = ""  # its options, such as "Blue / Large"
    tags: tuple[str, ...] = ()  # its product's type among them
    # For the whole line, where the source knows. The rest of the order's figure is shared out.
    discount: int | None = None
    tax: int | None = None
    refunded_quantity: int = 0  # at the store
    added_by: str = ""  # the ledger entry that swapped it in, where the store knows

    @property
    def label(self) -> str:
        if self.variant and not self.name.endswith(self.variant):
            return f"{self.name} ({self.variant})"
        return self.name


@dataclass(frozen=True, slots=True, kw_only=True)
class Parcel:
    carrier: str = ""
    tracking: str = ""
    url: str = ""
    status: str = ""
    delivered_at: date | None = None

    @property
    def is_delivered(self) -> bool:
        return self.delivered_at is not None or self.status.casefold() == "delivered"


@dataclass(frozen=True, slots=True, kw_only=True)
class Order:
    """Dates are days in the shop's time zone, or aware datetimes where the moment is known."""

    number: str  # as the shop writes it
    name: str
    email: str
    placed_at: date
    currency: str
    items: tuple[Item, ...]
    total: int  # what the customer was charged, before any refund
    postcode: str = ""
    address: Address | None = None  # shown only to staff and to a strongly proved owner
    status: str = ""  # the source's own word, for display
    fulfilment: Fulfilment = "unknown"
    paid: bool = True  # stays true after a refund
    outstanding: int = 0  # of `total`, when only part was paid
    # What the lines are worth beyond `total`: units that were dropped or swapped for other lines.
    uncharged: int = 0
    cancelled: bool = False
    delivered_at: date | None = None
    parcels: tuple[Parcel, ...] = ()
    shipping: int = 0
    discount: int = 0  # in all, the lines' own included
    tax: int = 0  # in all, the lines' own included
    taxes_included: bool = False  # prices and shipping already hold `tax`
    refunded: int = 0  # at the store; `total` if it says only "refunded"
    # The parts of `refunded` that the store knows to be Deskhand's: each entry's id and amount.
    our_refunds: tuple[tuple[str, int], ...] = ()
    payment_id: str = ""
    store_id: str = ""  # the store's own id for the order
    as_of: datetime | None = None  # when the export was made; None from a live store
    practice: bool = False

    @property
    def received(self) -> int:
        """The most that all refunds of this order may add up to."""
        return max(0, self.total - self.outstanding) if self.paid else 0


class OrderSource(Protocol):
    """Both methods raise OrderSourceError when they cannot tell."""

    async def find(self, number: str, *, fresh: bool = False) -> Order | None:
        """The order that `number` means, however it is typed: see `numbers.choose`.

        With `fresh`, no cache may answer, since money is about to move.
        """

    async def by_email(self, email: str, limit: int = 10) -> Sequence[Order]:
        """The orders with this address, in any letter case, newest first."""


def local_day(moment: date, timezone: ZoneInfo) -> date:
    if not isinstance(moment, datetime):
        return moment
    return (moment.astimezone(timezone) if moment.tzinfo else moment).date()
