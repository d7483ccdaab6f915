"""Sheets of orders: Shopify's and WooCommerce's exports, and any other through a mapping."""

import pickle
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, compress, groupby, repeat
from operator import itemgetter
from typing import IO, BinaryIO, Final

from kb.tables import HeaderNotFound, TableError, heading
from tools.orders.files import woocommerce
from tools.orders.files.addresses import ADDRESS_FIELDS
from tools.orders.files.builder import Builder
from tools.orders.files.columns import Part, SheetScan
from tools.orders.files.fields import LINE_FIELDS, ORDER_FIELDS, BadField, Cells, RawOrder, said
from tools.orders.files.records import Record, Unreadable
from tools.orders.files.short_rows import CUT
from tools.orders.files.values import AMOUNTS, BadValue, Conventions, identifier

# A row is a plain tuple, which zip makes several times faster than any class could be made.
_Row = tuple[str, int, int, Cells, Cells, tuple[Cells, ...], Cells, Cells, frozenset[str]]
_KEY: Final = 0
_POSITION: Final = 1
_NUMBER: Final = 2
_ORDER: Final = 3
_ITEM: Final = 4
_MORE_ITEMS: Final = 5

_PARCEL_COLUMNS = ("tracking", "carrier", "tracking_url")
# The rows of one order may spell these differently; they must agree on the rest.
_FREE = frozenset({"number", "name", "first_name", "last_name"})
_PAYMENT_STATUS = ORDER_FIELDS.index("payment_status")
_NO_NUMBER = "it has no order number"


def read_sheet(stream: BinaryIO, conventions: Conventions) -> Iterator[Record | Unreadable]:
    """Raises TableError if the file as a whole cannot be read."""
    scan = SheetScan(conventions)
    # The last row may show how the first is to be read, and a file may not fit in memory.
    with tempfile.TemporaryFile() as spool:
        try:
            for part in scan.parts(stream):
                _set_aside(part, spool, is_text=scan.is_text)
        except HeaderNotFound:
            raise TableError(scan.header.complaint()) from None
        orders = _orders(chain.from_iterable(map(_rows, _parts(spool))), scan.numbering.scattered())
        yield from scan.header.unread.check(rows[0][_KEY] for rows in orders)
        reader = _OrderReader(scan)
        for rows in orders:
            if rows[-1][_POSITION] - rows[0][_POSITION] < len(rows):
                yield reader.read(rows)
            else:
                yield from map(reader.read, _copies(rows))
    yield from (Unreadable("", f"row {row}: {_NO_NUMBER}") for row in scan.numbering.ownerless)
    if scan.short.nameless:
        yield Unreadable("", f"row {scan.short.nameless}: {CUT}")


def _set_aside(part: Part, spool: IO[bytes], *, is_text: bool) -> None:
    """A column of text is pickled several times sooner as one string."""
    joined = {name: "\0".join(cells) for name, cells in part.fields.items()} if is_text else {}
    joined = {name: text for name, text in joined.items() if text.count("\0") < len(part.keys)}
    rest = {name: cells for name, cells in part.fields.items() if name not in joined}
    pickle.dump((part._replace(fields=rest), joined), spool)


def _parts(spool: IO[bytes]) -> Iterator[Part]:
    spool.seek(0)
    with suppress(EOFError):
        while True:
            part, joined = pickle.load(spool)
            part.fields.update((name, text.split("\0")) for name, text in joined.items())
            yield part


def _rows(part: Part) -> Iterable[_Row]:
    def cells(names: Sequence[str]) -> Iterable[Cells]:
        columns = (part.fields.get(name) or repeat("") for name in names)
        return zip(*columns, strict=False)

    return zip(
        part.keys,
        part.positions,
        part.rows,
        cells(ORDER_FIELDS),
        cells(LINE_FIELDS),
        part.more_items,
        cells(_PARCEL_COLUMNS) if "tracking" in part.fields else repeat(()),
        cells(ADDRESS_FIELDS) if ADDRESS_FIELDS[0] in part.fields else repeat(()),
        repeat(part.marks),
        strict=False,
    )


def _orders(rows: Iterable[_Row], scattered: set[int]) -> Iterator[list[_Row]]:
    """Each order's rows. Those that lie apart, as when sorted by product, are gathered on disk."""
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE runs (key TEXT, rows BLOB)")
        for key, run in groupby(rows, itemgetter(_KEY)):
            if not key:
                yield from ([row] for row in run)
            elif hash(key) in scattered:
                scratch.execute("INSERT INTO runs VALUES (?, ?)", (key, pickle.dumps(list(run))))
            else:
                yield list(run)
        stored = scratch.execute("SELECT key, rows FROM runs ORDER BY key, rowid")
        for _, runs in groupby(stored, itemgetter(0)):
            yield [row for _, run in runs for row in pickle.loads(run)]


def _copies(rows: list[_Row]) -> list[list[_Row]]:
    """Exports pasted into one file show an order twice: the same items again, further down."""
    numbered = groupby(enumerate(rows), key=lambda pair: pair[1][_POSITION] - pair[0])
    runs = [[row for _, row in run] for _, run in numbered]
    contents = {tuple(row[_ITEM][:3] for row in run) for run in runs}  # name, SKU and variant
    return runs if len(contents) == 1 else [rows]


class _OrderReader:
    def __init__(self, scan: SheetScan) -> None:
        header = scan.header
        self._scan, self._labels = scan, header.labels
        self._builder = Builder(scan.spelling, remember=scan.is_text)
        self._is_woo = header.layout == "woocommerce"
        self._net_quantities = self._is_woo and self._labels["quantity"] == woocommerce.NET_QUANTITY
        # Beside orders that are marked as paid, one that is not marked may be unpaid.
        self._needs_payment_status = header.layout == "shopify" or scan.marks_paid
        self._has_faults = bool(scan.short.flawed or scan.numbering.spoiled)

    def read(self, rows: list[_Row]) -> Record | Unreadable:
        try:
            if self._has_faults:
                self._check_rows(rows)
            return self._builder.build(self._draft(rows))
        except BadField as error:
            cause = f"{self._place(rows, error.field, error.line)}: {error}"
        except BadValue as error:
            cause = str(error)
        return Unreadable(identifier(rows[0][_ORDER][0]) if rows[0][_KEY] else "", cause)

    def _check_rows(self, rows: list[_Row]) -> None:
        for row in rows:
            if fault := self._scan.short.fault(row[_NUMBER], first=row is rows[0]):
                raise BadValue(f"row {row[_NUMBER]}: {fault}")
        if stray := self._scan.numbering.spoiled.get(rows[0][_KEY]):
            raise BadValue(f"row {stray}: {_NO_NUMBER}")

    def _draft(self, rows: list[_Row]) -> RawOrder:
        order, lines = rows[0][_ORDER], []
        parcels: dict[str, Cells] = {}
        addresses: list[Cells] = []
        for _, _, number, own, item, more_items, parcel, address, marks in rows:  # noqa: B007
            # Usually a row repeats some of the first one's cells, and leaves the others empty.
            if own is not order and [*compress(order, own)] != [*filter(None, own)]:
                order = self._merged(order, own, number, rows)
            lines.append(item)
            if more_items:
                lines += more_items
            if parcel and said(parcel[0]):
                parcels.setdefault(parcel[0], (*parcel, "", ""))
            if address and address[0] and (not addresses or address != addresses[0]):
                addresses.append(address)
        if self._needs_payment_status and not order[_PAYMENT_STATUS]:
            raise BadField("there is no payment_status")
        if self._net_quantities:
            lines = woocommerce.restore_quantities(order, lines, self._scan.spelling)
        address = addresses[0] if len(addresses) == 1 else _sole_address(addresses)
        return RawOrder(order, lines, [*parcels.values()], address, marks, self._is_woo)

    def _merged(self, order: Cells, own: Cells, row: int, rows: list[_Row]) -> Cells:
        for name, first, other in zip(ORDER_FIELDS, order, own, strict=True):
            if not first or not other or first == other or name in _FREE:
                continue
            try:
                if self._value(name, first) != self._value(name, other):
                    place = self._place(rows, name)
                    raise BadValue(f"it differs from {place}, though both are of the same order")
            except BadValue as error:
                raise BadValue(f"row {row}, {self._labels.get(name) or name}: {error}") from None
        return tuple(first or other for first, other in zip(order, own, strict=True))

    def _value(self, name: str, text: str) -> object:
        spelling = self._scan.spelling
        if name in AMOUNTS:
            return spelling.amount(text, spelling.conventions.currency)
        return str(spelling.moment(text))[:10] if name.endswith("_at") else heading(text)

    def _place(self, rows: list[_Row], field: str, line: int | None = None) -> str:
        """Such as "row 7, Lineitem price"."""
        number = rows[0][_NUMBER]
        if line is not None:
            items = [(row[_NUMBER], n) for row in rows for n in range(1, len(row[_MORE_ITEMS]) + 2)]
            number, serial = items[line]
            if serial > 1:
                return f"row {number}, item {serial}" + (field and f"'s {field}")
        elif field:
            number = next(r[_NUMBER] for r in rows if r[_ORDER][ORDER_FIELDS.index(field)])
        return f"row {number}" + (field and f", {self._labels.get(field) or field}")


def _sole_address(addresses: list[Cells]) -> Cells:
    """An order that goes to two places has no one address."""
    first, *others = addresses or [()]
    pairs = (pair for other in others for pair in zip(first, other, strict=True))
    return () if any(a and b and heading(a) != heading(b) for a, b in pairs) else first
