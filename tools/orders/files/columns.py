"""The first pass over a sheet: its columns as our fields, and what only the whole file shows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import BinaryIO, NamedTuple

from kb.tables import Block, read_blocks
from tools.orders.files import woocommerce
from tools.orders.files.fields import LINE_FIELDS, Cells
from tools.orders.files.header import Header
from tools.orders.files.numbering import Numbering, is_remark
from tools.orders.files.short_rows import ShortRows
from tools.orders.files.statuses import known_meaning
from tools.orders.files.unread import refuse_other_units
from tools.orders.files.values import AMOUNTS, Conventions, Spelling, marks_in_heading

Columns = dict[str, list[str]]

_DIGIT = re.compile(r"\d")


class Part(NamedTuple):
    """Some rows of orders, by column. Whole columns are far quicker to work on than rows."""

    keys: list[str]  # each row's order; empty if its number cannot be read
    positions: Sequence[int]  # among the filled rows
    rows: list[int]
    more_items: list[tuple[Cells, ...]]
    fields: Columns
    marks: frozenset[str]  # of currencies, in the headings of its amounts


class SheetScan:
    """Go through `parts` before asking it anything."""

    def __init__(self, conventions: Conventions) -> None:
        self.header, self.spelling = Header(conventions), Spelling(conventions)
        self.short, self.numbering = ShortRows(), Numbering()
        self.marks_paid = False  # whether any row says in so many words that it is paid
        self.is_text = True
        self._statuses = conventions.settings.statuses
        self._filled_rows = 0

    def parts(self, stream: BinaryIO) -> Iterator[Part]:
        header = self.header
        titles: Mapping[str, str] = {}
        marks: frozenset[str] = frozenset()
        for block in read_blocks(stream, header, header.wanted, header.beside):
            if block.titles is not titles:
                titles, self.is_text = block.titles, block.is_text
                amounts = [titles.get(key, "") for name, key in header.keys if name in AMOUNTS]
                refuse_other_units(amounts)
                marks = frozenset(mark for title in amounts for mark in marks_in_heading(title))
            yield self._part(block, marks)
        self.numbering.finish()

    def _part(self, block: Block, marks: frozenset[str]) -> Part:
        fields, more_items = _fields(block, self.header)
        self._observe(fields, more_items)
        # A row whose number has a digit is plainly an order's. The few others need a closer look.
        numbers = fields["number"]
        unclear = {n for n in set(numbers) if not (n[-1:].isdecimal() or _DIGIT.search(n))}
        odd = [at for at, number in enumerate(numbers) if number in unclear] if unclear else []
        remarks = {at for at in odd if is_remark(_values(fields, at))}
        self._note_unread(block, remarks)
        kept = self.numbering.number(block.numbers, numbers, odd, lambda at: _values(fields, at))
        keys, begins = self.numbering.keys(numbers, kept)
        for at, flaw in block.flaws.items():
            values = _values(fields, at)
            if at in remarks:
                self.short.note_remark(block.numbers[at], flaw, values)
            else:
                self.short.note(block, at, values, self.header.keys, begins=begins[at])
            begins[at] = False
        self.short.note_whole({name: fields[name] for name, _ in self.header.keys}, begins)

        first, self._filled_rows = self._filled_rows, self._filled_rows + len(numbers)
        positions = range(first, self._filled_rows)
        fields |= _address(block, self.header)
        part = Part(keys, positions, block.numbers, more_items, fields, marks)
        return part if all(kept) else _only(part, kept)

    def _observe(self, fields: Columns, more_items: list[tuple[Cells, ...]]) -> None:
        self.marks_paid = self.marks_paid or any(
            known_meaning(word, self._statuses, of_payment=True) == "paid"
            for word in filter(None, set(fields.get("payment_status", ())))
        )
        if self.header.layout == "woocommerce":
            woocommerce.translate(fields, self._statuses)
        further = zip(*(item for items in more_items for item in items), strict=True)
        for name, cells in (*fields.items(), *zip(LINE_FIELDS, further, strict=False)):
            self.spelling.observe(name, cells, is_text=self.is_text)

    def _note_unread(self, block: Block, remarks: set[int]) -> None:
        counted = [at not in remarks for at in range(len(block.numbers))]
        columns = {
            title: list(compress(cells, counted))
            for key, title, cells in block.beside
            if key in self.header.watched
        }
        self.header.unread.note(columns, "row", list(compress(block.numbers, counted)))


def _values(fields: Columns, at: int) -> dict[str, str]:
    return {name: cells[at] for name, cells in fields.items() if cells[at]}


def _only(part: Part, kept: list[bool]) -> Part:
    fields = {name: list(compress(cells, kept)) for name, cells in part.fields.items()}
    return Part._make([*(list(compress(column, kept)) for column in part[:4]), fields, part.marks])


def _fields(block: Block, header: Header) -> tuple[Columns, list[tuple[Cells, ...]]]:
    """The rows' fields, and each row's further items."""
    fields: Columns = {}
    for name, key in header.keys:
        cells, fallback = block.columns[key], fields.get(name)
        fields[name] = [a or b for a, b in zip(cells, fallback, strict=True)] if fallback else cells
    fields["number"] = list(fields["number"])  # it is filled in, and its column may be shared
    size = len(block.numbers)
    more_items: list[tuple[Cells, ...]] = [()] * size
    if header.packed:
        for at, packed in enumerate(zip(*map(block.columns.get, header.packed), strict=True)):
            first, *rest = [woocommerce.unpacked(cell) for cell in packed if cell] or [{}]
            for name, text in first.items():
                if name not in fields:
                    fields[name] = [""] * size
                fields[name][at] = text
            more_items[at] = tuple(tuple(item.get(n, "") for n in LINE_FIELDS) for item in rest)
    for keys in header.more_items:
        columns = {name: block.columns[key] for name, key in keys}
        items = zip(*(columns.get(name, [""] * size) for name in LINE_FIELDS), strict=True)
        for at, item in enumerate(items):
            if "".join(item).strip("0.,-"):
                more_items[at] += (item,)
    return fields, more_items


def _address(block: Block, header: Header) -> Columns:
    """None of it if two columns share a heading: one of them is for billing."""
    keys = [key for key, _, _ in block.beside]
    if any(keys.count(key) > 1 for key in header.address.values()):
        return {}
    columns = {key: cells for key, _, cells in block.beside}
    return {part: columns[key] for part, key in header.address.items()}
