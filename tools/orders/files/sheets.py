"""Sheets of orders: Shopify's and WooCommerce's exports, and any other through a mapping."""

import pickle
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import groupby
from typing import BinaryIO, NamedTuple

from kb.tables import HeaderNotFound, Row, TableError, heading, read_rows
from tools.orders.files import woocommerce
from tools.orders.files.drafts import Cell, Draft, Fields, Unreadable, build
from tools.orders.files.header import ITEM_FIELDS, Header
from tools.orders.files.short_rows import CUT, ShortRows
from tools.orders.files.statuses import known_meaning
from tools.orders.files.unread import refuse_other_units
from tools.orders.files.values import (
    AMOUNTS,
    BadValue,
    Conventions,
    Spelling,
    identifier,
    marks_in_heading,
)
from tools.orders.model import Order

_PARCEL_FIELDS = frozenset({"tracking", "carrier", "tracking_url"})
# The rows of one order may spell these differently; they must agree on the rest.
_FREE = frozenset({"number", "name", "first_name", "last_name"})
_IDENTIFYING = frozenset({"item", "sku", "placed_at", "email"})


class _Line(NamedTuple):
    position: int  # among the filled rows
    row: int
    values: dict[str, str]
    fault: str
    more_items: list[dict[str, str]]
    marks: frozenset[str]  # of currencies, in the headings of its amounts
    lost: list[str]  # see `ShortRows`
    address: dict[str, str]


def read_sheet(stream: BinaryIO, conventions: Conventions) -> Iterator[Order | Unreadable]:
    """Raises TableError if the file as a whole cannot be read."""
    header, spelling, short = Header(conventions), Spelling(conventions), ShortRows()
    # An order's rows may lie anywhere in a file too large for memory, so SQLite sorts them on disk.
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE lines (number TEXT, line BLOB)")
        try:
            numbered = _numbered(_lines(stream, header, spelling, short))
            scratch.executemany("INSERT INTO lines VALUES (?, ?)", map(_stored, numbered))
        except HeaderNotFound:
            raise TableError(header.complaint()) from None
        yield from header.unread.check(_numbers(scratch))
        stored = scratch.execute("SELECT number, line FROM lines ORDER BY number, rowid")
        for number, group in groupby(stored, key=lambda pair: pair[0]):
            lines = [pickle.loads(line) for _, line in group]
            for copy in _copies(lines) if number else ([line] for line in lines):
                try:
                    yield build(_draft(copy, header, spelling, short), spelling)
                except BadValue as error:
                    yield Unreadable(copy[0].values["number"] if number else "", str(error))
        if short.nameless:
            yield Unreadable("", f"row {short.nameless}: {CUT}")


def _numbers(scratch: sqlite3.Connection) -> Iterator[str]:
    yield from (number for (number,) in scratch.execute("SELECT DISTINCT number FROM lines"))


def _lines(
    stream: BinaryIO, header: Header, spelling: Spelling, short: ShortRows
) -> Iterator[_Line]:
    titles: Mapping[str, str] = {}
    marks: frozenset[str] = frozenset()
    statuses = spelling.conventions.settings.statuses
    for position, row in enumerate(read_rows(stream, header, header.wanted, header.watched)):
        if row.titles is not titles:
            titles = row.titles
            amounts = [titles.get(key, "") for name, key in header.keys if name in AMOUNTS]
            refuse_other_units(amounts)
            marks = frozenset(mark for title in amounts for mark in marks_in_heading(title))
        values, *more_items = _values(row, header)
        if (word := values.get("payment_status")) and not header.marks_paid:
            header.marks_paid = known_meaning(word, statuses, of_payment=True) == "paid"
        if header.layout == "woocommerce":
            woocommerce.translate(values, statuses)
        for fields in (values, *more_items):
            spelling.observe(fields)
        if not _is_remark(values):
            header.unread.note(row.others, f"row {row.number}")
        lost = short.note(row, values, header.keys, remark=_is_remark(values))
        fault = "it has more cells than the header; is a comma unquoted?" if row.overflows else ""
        address = {part: row.cells[key] for part, key in header.address.items() if key in row.cells}
        yield _Line(position, row.number, values, fault, more_items, marks, lost, address)


def _values(row: Row, header: Header) -> list[dict[str, str]]:
    """The row's fields, and then those of each further item that it has."""
    values, *more = (
        {name: row.cells[key] for name, key in keys if key in row.cells}
        for keys in (header.keys, *header.more_items)
    )
    if packed := [woocommerce.unpacked(row.cells[k]) for k in header.packed if k in row.cells]:
        return [values | packed[0], *packed[1:]]
    return [values, *(item for item in more if any(text.strip("0.,-") for text in item.values()))]


def _is_remark(values: Mapping[str, str]) -> bool:
    return _IDENTIFYING.isdisjoint(values) and not re.search(r"\d", values.get("number", ""))


def _numbered(lines: Iterator[_Line]) -> Iterator[_Line]:
    """Gives rows without a number to the order above, or spoils each order they may be of."""
    above: dict[str, str] = {}
    strays: list[_Line] = []
    for line in lines:
        values = line.values
        remark = _is_remark(values)
        if remark and ("number" in values or not above or "price" not in values):
            continue  # units, notes or totals
        if "number" in values:
            if strays:
                yield from _spoiled(strays, above, values)
            above, strays = values, []
            yield line
        elif above and not remark and ITEM_FIELDS.issuperset(values):  # as under merged cells
            yield line._replace(values=values | {"number": above["number"]})
        else:
            strays.append(line)
    yield from _spoiled([s for s in strays if not _IDENTIFYING.isdisjoint(s.values)], above)


def _spoiled(strays: list[_Line], *neighbours: dict[str, str]) -> Iterator[_Line]:
    for stray in strays:
        shared = [(name, text) for name, text in stray.values.items() if name not in ITEM_FIELDS]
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


def _draft(lines: list[_Line], header: Header, spelling: Spelling, short: ShortRows) -> Draft:
    labels, woo = header.labels, header.layout == "woocommerce"
    draft = Draft(Fields(f"row {lines[0].row}"), marks=lines[0].marks, net_prices=woo)
    parcels: dict[str, Fields] = {}
    for line in lines:
        place = f"row {line.row}"
        if fault := short.fault(line.row, line.lost, first=line is lines[0]) or line.fault:
            raise BadValue(f"{place}: {fault}")
        item, parcel = Fields(place), Fields(place)
        for name, text in line.values.items():
            cell = Cell(text, f"{place}, {labels.get(name) or name}")
            if name in ITEM_FIELDS:
                item[name] = cell
            elif name in _PARCEL_FIELDS:
                parcel[name] = cell
            elif (known := draft.fields.setdefault(name, cell)).text != text and name not in _FREE:
                _check_agreement(name, known, cell, spelling)
        draft.lines.append(item)
        for serial, values in enumerate(line.more_items, 2):
            draft.lines.append(item := Fields(f"{place}, item {serial}"))
            item.update(
                {name: Cell(text, f"{item.place}'s {name}") for name, text in values.items()}
            )
        if parcel.text("tracking"):
            parcels.setdefault(parcel.text("tracking"), parcel)
    # Beside orders that are marked as paid, one that is not marked may be unpaid.
    if header.layout == "shopify" or header.marks_paid:
        draft.fields.required("payment_status", str)
    if woo and labels["quantity"] == woocommerce.NET_QUANTITY:
        woocommerce.restore_quantities(draft, spelling)
    draft.parcels = list(parcels.values())
    first, *others = [line.address for line in lines if "address_line1" in line.address] or [{}]
    # An order that goes to two places has no one address.
    if all(heading(first.get(k, v)) == heading(v) for other in others for k, v in other.items()):
        draft.fields.update({part: Cell(text, draft.fields.place) for part, text in first.items()})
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
