"""Which layout a sheet has, and which of its columns holds each of our fields."""

import re
from collections.abc import Mapping
from typing import get_args

from kb.tables import heading
from tools.orders.files import woocommerce
from tools.orders.files.addresses import ADDRESS_FIELDS, address_columns
from tools.orders.files.fields import LINE_FIELDS
from tools.orders.files.unread import UnreadColumns
from tools.orders.files.values import Conventions
from tools.orders.settings import ItemField, OrderField

# Our field, and the columns that may hold it; the first that is filled counts.
Layout = Mapping[str, tuple[str, ...]]

SHOPIFY: Layout = {
    "number": ("Name",),
    "email": ("Email",),
    "name": ("Billing Name", "Shipping Name"),
    "postcode": ("Billing Zip", "Shipping Zip"),
    "country": ("Billing Country", "Shipping Country"),
    "placed_at": ("Created at",),
    "cancelled_at": ("Cancelled at",),
    "payment_status": ("Financial Status",),
    "fulfilment": ("Fulfillment Status",),
    "currency": ("Currency",),
    "subtotal": ("Subtotal",),
    "shipping": ("Shipping",),
    "tax": ("Taxes",),
    "fees": ("Duties",),
    "discount": ("Discount Amount",),
    "total": ("Total",),
    "refunded": ("Refunded Amount",),
    "outstanding": ("Outstanding Balance",),
    "payment_id": ("Payment Reference", "Payment ID"),
    "item": ("Lineitem name",),
    "sku": ("Lineitem sku",),
    "quantity": ("Lineitem quantity",),
    "price": ("Lineitem price",),
    "item_discount": ("Lineitem discount",),
    "product_type": ("Lineitem product type", "Product type"),
    "tags": ("Lineitem tags", "Product tags"),  # "Tags" are the order's
}
# Read even if the mapping forgets them, or an order could be refunded that must not be.
_ALSO: Layout = {
    "status": ("order status",),
    "payment_status": ("financial status",),
    "payment_method": ("payment type", "payment mode"),
    "refunded": ("refunded amount", "refund amount", "amount refunded", "order refund amount"),
    "cancelled_at": ("canceled at", "cancelled on"),
    "product_type": ("product category", "category"),
    "tags": ("product tags", "item tags"),
}
_NEEDED = ("number", "placed_at", "item", "quantity")
_SHOPIFY_REPEATS = re.compile(r"tax \d+ value|lineitem (?:taxable|requires shipping)")


class Header:
    """Recognises the header row when called with it, and remembers what it found."""

    def __init__(self, conventions: Conventions) -> None:
        columns = {str(name): column for name, column in conventions.settings.columns.items()}
        self._address = {n: heading(columns.pop(n)) for n in ADDRESS_FIELDS if n in columns}
        self._ignored = set(map(heading, conventions.settings.ignore_columns))
        mapped: Layout = {name: (column,) if column else () for name, column in columns.items()}
        taken = set(map(heading, (*columns.values(), *conventions.settings.ignore_columns)))
        free = {
            name: tuple(c for c in (name, *_ALSO.get(name, ())) if heading(c) not in taken)
            for name in (*get_args(OrderField), *get_args(ItemField))
        }
        # Without its payment column, an export would show unpaid and refunded orders as paid.
        self._layouts: dict[str, tuple[Layout, list[str]]] = {
            "shopify": (_with(SHOPIFY, mapped), ["payment_status"]),
            "woocommerce": (_with(woocommerce.COLUMNS, mapped), ["status", "email", "total"]),
            "own": ({**free, **mapped}, [name for name, column in columns.items() if column]),
        }
        self._free = free
        self._closest = (0, list(_NEEDED))
        self.unread = UnreadColumns(conventions)
        self.layout = ""
        self.keys: list[tuple[str, str]] = []  # each field and its column
        self.more_items: list[list[tuple[str, str]]] = []  # the same for a row's further items
        self.packed: list[str] = []  # columns that each hold a whole item
        self.address: dict[str, str] = {}  # each part of the delivery address and its column
        self.labels: dict[str, str] = {}
        self.wanted: set[str] = set()
        self.watched: set[str] = set()
        self.beside: set[str] = set()  # the watched columns and those of the address

    def __call__(self, headings: set[str]) -> bool:
        for kind, (layout, also) in self._layouts.items():
            keys = _keys(layout, headings)
            found = {name for name, _ in keys}
            packed = sorted(filter(woocommerce.PACKED.fullmatch, headings), key=_serial)
            if kind != "woocommerce" or "item" in found:
                packed = []
            found |= {"item", "quantity", "item_total"} if packed else set()
            price = "item_total" if "item_total" in found else "price"
            needed = dict.fromkeys([*_NEEDED, price, *also])
            missing = [(layout.get(name) or [name])[0] for name in needed if name not in found]
            if not missing:
                if kind == "woocommerce":  # columns that the shop has added, such as `tracking`
                    rest = {name: cs for name, cs in self._free.items() if name not in layout}
                    layout = {**rest, **layout}
                self.layout, self.packed = kind, packed
                self._adopt(layout, headings)
                return True
            if kind != "woocommerce" or "email" in found:
                self._closest = max(self._closest, (len(found), missing))
        return False

    def complaint(self) -> str:
        return (
            f"no column is headed {', '.join(map(repr, self._closest[1]))}; unless this is meant "
            "to be Shopify's or WooCommerce's order export, name its columns under [orders.columns]"
        )

    def _adopt(self, layout: Layout, headings: set[str]) -> None:
        self.keys = _keys(layout, headings)[::-1]  # so that a field's first column is applied last
        self.labels = {
            name: " or ".join(c for c in columns if heading(c) in headings)
            for name, columns in layout.items()
        }
        self.more_items = _more_items(self.keys, headings)
        read = {name for name, _ in self.keys}
        # The reader of rows holds `wanted` and `beside`, so they are changed in place.
        self.wanted.clear()
        self.wanted.update(self.packed, (key for _, key in self.keys))
        self.wanted.update(key for item in self.more_items for _, key in item)
        self.watched.clear()
        self.watched.update(
            key
            for key in headings - self.wanted
            if not self._repeats(key, read)
            and self.unread.watches(key, read, stems_only=self.layout != "own")
        )
        # These stay watched as well, since "State" may turn out to say "refunded".
        own = {part: key for part, key in self._address.items() if not key or key in headings}
        found = address_columns(frozenset(headings - self._ignored)) | own
        self.address = {part: key for part, key in found.items() if key}
        if "address_line1" not in self.address:
            self.address = {}
        self.beside.clear()
        self.beside.update(self.watched, self.address.values())

    def _repeats(self, key: str, read: set[str]) -> bool:
        if self.layout == "woocommerce":
            return bool(woocommerce.REPEATED.fullmatch(key)) and (
                "refund" not in key or "refunded" in read
            )
        return self.layout == "shopify" and bool(_SHOPIFY_REPEATS.fullmatch(key))


def _with(layout: Layout, mapped: Layout) -> Layout:
    """A mapping adds columns to a known layout. It may be for other files, so it takes none."""
    own = {heading(column) for columns in layout.values() for column in columns}
    added = {name: tuple(c for c in cs if heading(c) not in own) for name, cs in mapped.items()}
    return {name: (*added.get(name, ()), *layout.get(name, ())) for name in {**added, **layout}}


def _keys(layout: Layout, headings: set[str]) -> list[tuple[str, str]]:
    return [(n, heading(c)) for n, cs in layout.items() for c in cs if heading(c) in headings]


def _serial(key: str) -> int:
    return int(number[0]) if (number := re.search(r"\d{1,4}", key)) else 1


def _more_items(keys: list[tuple[str, str]], headings: set[str]) -> list[list[tuple[str, str]]]:
    """Columns that differ from the first item's only by a number, as "Qty 2" does from "Qty"."""

    def bare(key: str) -> str:
        return re.sub(r"[\d\s#]", "", key)

    fields = {bare(key): name for name, key in keys if name in LINE_FIELDS and _serial(key) == 1}
    items: dict[int, list[tuple[str, str]]] = {}
    for key in sorted(headings - {key for _, key in keys}):
        if bare(key) in fields and _serial(key) != 1:
            items.setdefault(_serial(key), []).append((fields[bare(key)], key))
    return [item for _, item in sorted(items.items()) if "item" in dict(item)]
