"""An order as text, in the one arrangement that every kind of file is brought into."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple, TypeVar

from tools.orders.files.values import NOTHING, BadValue

T = TypeVar("T")
# Cells in the order of one of the lists of names below. An empty one is "".
Cells = tuple[str, ...]

PERSON_FIELDS = ("name", "first_name", "last_name", "payment_id")
SUM_FIELDS = (
    "subtotal", "shipping", "shipping_tax", "tax", "fees", "fee_tax", "discount", "total",
    "taxes_included",
)  # fmt: skip
STATE_FIELDS = (
    "status", "fulfilment", "payment_status", "payment_method", "cancelled_at", "refunded",
    "outstanding",
)  # fmt: skip
ORDER_FIELDS = (
    *("number", "email", "placed_at", "delivered_at", "postcode", "country", "currency"),
    *PERSON_FIELDS,
    *SUM_FIELDS,
    *STATE_FIELDS,
)
LINE_FIELDS = (
    "item", "sku", "variant", "quantity", "price", "item_subtotal", "item_total", "item_discount",
    "item_tax", "refunded_quantity", "product_type", "tags",
)  # fmt: skip
PARCEL_FIELDS = ("tracking", "carrier", "tracking_url", "status", "delivered_at")


class RawOrder(NamedTuple):
    order: Cells
    lines: Sequence[Cells]
    parcels: Sequence[Cells] = ()
    address: Cells = ()
    marks: frozenset[str] = frozenset()  # of currencies, apart from those in its amounts
    net_prices: bool = False  # its lines have had the order's discount taken off


class BadField(BadValue):
    """The reader knows where in its file `field` and `line` are. No line means the order's own."""

    def __init__(self, cause: str, field: str = "", line: int | None = None) -> None:
        super().__init__(cause)
        self.field, self.line = field, line


class Fields(dict[str, str]):
    """Cells by name, without the empty ones."""

    def __init__(self, names: Sequence[str], cells: Cells, line: int | None = None) -> None:
        super().__init__(compress(zip(names, cells, strict=True), cells))
        self.line = line

    def text(self, name: str) -> str:
        return said(self.get(name, ""))

    def optional(self, name: str, read: Callable[..., T], *args: Any) -> T | None:
        return self.required(name, read, *args) if name in self and said(self[name]) else None

    def required(self, name: str, read: Callable[..., T], *args: Any) -> T:
        return read_field(name, self.get(name, ""), read, *args, line=self.line)


def said(text: str) -> str:
    """Empty for a dash or "n/a"."""
    return "" if text.lower() in NOTHING else text


def read_field(
    name: str, text: str, read: Callable[..., T], *args: Any, line: int | None = None
) -> T:
    if not text:
        raise BadField(f"there is no {name}", line=line)
    try:
        return read(text, *args)
    except BadValue as error:
        raise BadField(str(error), name, line) from None
