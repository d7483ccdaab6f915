"""Sheets with a row for each item: Shopify's export, and any other through a column mapping."""

import pickle
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import groupby
from typing import BinaryIO, NamedTuple, get_args

from kb.tables import HeaderNotFound, TableError, heading, read_rows
from tools.orders.files.drafts import Cell, Draft, Fields, Unreadable, build
from tools.orders.files.values import AMOUNTS, BadValue, Conventions, Spelling, identifier
from tools.orders.model import Order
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
}
# Read even if the mapping forgets them, or an order could be refunded that must not be.
_ALSO: Layout = {
    "status": ("order status",),
    "payment_status": ("financial status",),
    "refunded": ("refunded amount", "refund amount", "amount refunded", "order refund amount"),
    "cancelled_at": ("canceled at", "cancelled on"),
}
_ITEM_FIELDS = frozenset(get_args(ItemField))
_PARCEL_FIELDS = frozenset({"tracking", "carrier", "tracking_url"})
# The rows of one order may spell these differently; they must agree on the rest.
_FREE = frozenset({"number", "name", "first_name", "last_name"})
_IDENTIFYING = frozenset({"item", "sku", "placed_at", "email"})
_NEEDED = ("number", "placed_at", "item", "quantity")


class _Line(NamedTuple):
    position: int  # among the filled rows
    row: int
    values: dict[str, str]
    fault: str


class _Header:
    """Recognises the header row, and remembers which layout it has."""

    def __init__(self, columns: Mapping[OrderField | ItemField, str]) -> None:
        self._columns = [name for name, column in columns.items() if column]
        mapped: Layout = {name: (column,) if column else () for name, column in columns.items()}
        taken = set(map(heading, columns.values()))
        free = {
            name: tuple(c for c in (name, *_ALSO.get(name, ())) if heading(c) not in taken)
            for name in (*get_args(OrderField), *get_args(ItemField))
        }
        self._layouts: list[Layout] = [{**mapped, **SHOPIFY}, {**free, **mapped}]
        self._closest = (0, list(_NEEDED))
        self.wanted = {heading(c) for layout in self._layouts for cs in layout.values() for c in cs}
        self.labels: dict[str, str] = {}
        self.keys: list[tuple[str, str]] = []

    def __call__(self, headings: set[str]) -> bool:
        # Without its payment column, an export would show unpaid and refunded orders as paid.
        shopify, own = self._layouts
        for layout, also in ((shopify, ["payment_status"]), (own, self._columns)):
            keys = [
                (n, heading(c)) for n, cs in layout.items() for c in cs if heading(c) in headings
            ]
            found = {name for name, _ in keys}
            price = "item_total" if "item_total" in found else "price"
            needed = dict.fromkeys([*_NEEDED, price, *also])
            missing = [(layout.get(name) or [name])[0] for name in needed if name not in found]
            if not missing:
                self.keys = keys[::-1]  # so that a field's first column is applied last
                self.labels = {
                    name: " or ".join(c for c in columns if heading(c) in headings)
                    for name, columns in layout.items()
                }
                return True
            self._closest = max(self._closest, (len(found), missing))
        return False

    def complaint(self) -> str:
        return (
            f"no column is headed {', '.join(map(repr, self._closest[1]))}; unless this is meant "
            "to be Shopify's order export, name its columns under [orders.columns]"
        )


def read_sheet(stream: BinaryIO, conventions: Conventions) -> Iterator[Order | Unreadable]:
    """Raises TableError if the file as a whole cannot be read."""
    header, spelling = _Header(conventions.settings.columns), Spelling(conventions)
    # An order's rows may lie anywhere in a file too large for memory, so SQLite sorts them on disk.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE lines (number TEXT, line BLOB)")
        try:
            numbered = _numbered(_lines(stream, header, spelling))
            scratch.executemany("INSERT INTO lines VALUES (?, ?)", map(_stored, numbered))
        except HeaderNotFound:
            raise TableError(header.complaint()) from None
        stored = scratch.execute("SELECT number, line FROM lines ORDER BY number, rowid")
        for number, group in groupby(stored, key=lambda pair: pair[0]):
            lines = [pickle.loads(line) for _, line in group]
            for copy in _copies(lines) if number else ([line] for line in lines):
                try:
                    yield build(_draft(copy, header.labels, spelling), spelling)
                except BadValue as error:
                    yield Unreadable(copy[0].values["number"] if number else "", str(error))


def _lines(stream: BinaryIO, header: _Header, spelling: Spelling) -> Iterator[_Line]:
    for position, row in enumerate(read_rows(stream, header, header.wanted)):
        values = {name: row.cells[key] for name, key in header.keys if key in row.cells}
        spelling.observe(values)
        fault = "it has more cells than the header; is a comma unquoted?" if row.overflows else ""
        yield _Line(position, row.number, values, fault)


def _numbered(lines: Iterator[_Line]) -> Iterator[_Line]:
    """Gives rows without a number to the order above, or spoils each order they may be of."""
    above: dict[str, str] = {}
    strays: list[_Line] = []
    for line in lines:
        values = line.values
        remark = _IDENTIFYING.isdisjoint(values) and not re.search(r"\d", values.get("number", ""))
        if remark and ("number" in values or not above or "price" not in values):
            continue  # units, notes or totals
        if "number" in values:
            if strays:
                yield from _spoiled(strays, above, values)
            above, strays = values, []
            yield line
        elif above and not remark and _ITEM_FIELDS.issuperset(values):  # as under merged cells
            yield line._replace(values=values | {"number": above["number"]})
        else:
            strays.append(line)
    yield from _spoiled([s for s in strays if not _IDENTIFYING.isdisjoint(s.values)], above)


def _spoiled(strays: list[_Line], *neighbours: dict[str, str]) -> Iterator[_Line]:
    for stray in strays:
        shared = [(name, text) for name, text in stray.values.items() if name not in _ITEM_FIELDS]
        owners = {
            other["number"]
            for other in neighbours
            if other and all(other.get(name, text) == text for name, text in shared)
        }
        for number in owners or {""}:
            yield stray._replace(values={"number": number}, fault="it has no order number")


def _stored(line: _Line) -> tuple[str, bytes]:
    try:
        number = identifier(line.values["number"]).lstrip("#").upper()
    except BadValue:
        number = ""
    return number, pickle.dumps(line)


def _copies(lines: list[_Line]) -> list[list[_Line]]:
    """Exports pasted into one file show an order twice: the same items again, further down."""
    if len(lines) == 1:
        return [lines]
    numbered = groupby(enumerate(lines), key=lambda pair: pair[1].position - pair[0])
    runs = [[line for _, line in run] for _, run in numbered]
    contents = {
        tuple(line.values.get(name) for line in run for name in ("item", "sku", "variant"))
        for run in runs
    }
    return runs if len(contents) == 1 else [lines]


def _draft(lines: list[_Line], labels: Mapping[str, str], spelling: Spelling) -> Draft:
    draft = Draft(Fields(f"row {lines[0].row}"))
    parcels: dict[str, Fields] = {}
    for line in lines:
        place = f"row {line.row}"
        if line.fault:
            raise BadValue(f"{place}: {line.fault}")
        item, parcel = Fields(place), Fields(place)
        for name, text in line.values.items():
            cell = Cell(text, f"{place}, {labels[name]}")
            if name in _ITEM_FIELDS:
                item[name] = cell
            elif name in _PARCEL_FIELDS:
                parcel[name] = cell
            elif (first := draft.fields.setdefault(name, cell)).text != text and name not in _FREE:
                _check_agreement(name, first, cell, spelling)
        draft.lines.append(item)
        if parcel.text("tracking"):
            parcels.setdefault(parcel.text("tracking"), parcel)
    if labels["payment_status"] and labels["item"] == SHOPIFY["item"][0]:
        draft.fields.required("payment_status", str)
    draft.parcels = list(parcels.values())
    return draft


def _check_agreement(name: str, first: Cell, other: Cell, spelling: Spelling) -> None:
    def value(cell: Cell) -> object:
        if name in AMOUNTS:
            return spelling.amount(cell.text, spelling.conventions.currency)
        return str(spelling.moment(cell.text))[:10] if name.endswith("_at") else heading(cell.text)

    try:
        if value(first) != value(other):
            raise BadValue(f"it differs from {first.place}, though both are of the same order")
    except BadValue as error:
        raise BadValue(f"{other.place}: {error}") from None
