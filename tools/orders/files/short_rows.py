"""Rows that have lost their end, where "refunded" might have stood."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress

from kb.tables import Block, Flaw
from tools.orders.files.values import AMOUNTS

CUT = "the file ends in the middle of this row; export it again, or end it with a line break"
_SHORT = "it has fewer cells than the header; was it cut short?"
_LONG = "it has more cells than the header; is a comma unquoted?"
_DECIMALS = re.compile(r"[.,]\d\d")
_ALWAYS_SAID = frozenset({"status", "payment_status", "currency", "total"})
_NONE = re.compile(r"\D*[0.,]+\D*|no|false", re.IGNORECASE)


class ShortRows:
    """Show it every row before asking about any."""

    def __init__(self) -> None:
        self.nameless = 0  # a last row that was cut before its order's number
        self._unended = 0
        self._cut = False
        self._shortened = 0  # how many rows lack cells
        self.flawed: dict[int, tuple[list[str], bool]] = {}  # fields lost; whether it overflows
        # A file that writes "0.00" or "shipped" on every order leaves neither blank by choice.
        self._spelled_out: set[str] = set()
        self._left_blank: set[str] = set()

    def note_whole(self, fields: Mapping[str, Sequence[str]], begins: Sequence[bool]) -> None:
        """For the rows that begin an order and have all their cells, by column."""
        for name in fields.keys() & (_ALWAYS_SAID | AMOUNTS) - self._left_blank:
            if name not in self._spelled_out or not all(compress(fields[name], begins)):
                self._note_cells(name, set(compress(fields[name], begins)))

    def note_remark(self, row: int, flaw: Flaw, values: Mapping[str, str]) -> None:
        self.nameless = row if flaw.unended and flaw.lacks and not values else 0

    def note(
        self,
        block: Block,
        at: int,
        values: Mapping[str, str],
        keys: Sequence[tuple[str, str]],
        *,
        begins: bool,
    ) -> None:
        """For a row with a flaw."""
        row, flaw = block.numbers[at], block.flaws[at]
        self._shortened += bool(flaw.lacks)
        lost = [name for name, key in keys if key in flaw.lacks and name not in values]
        if flaw.unended:
            last = [name for name, key in keys if key == list(block.titles)[-1]]
            self._unended = row
            self._cut = bool(flaw.lacks) or any(_lost_its_decimals(name, values) for name in last)
            lost += [name for name in last if begins and name not in values]
        for name, _ in keys if begins else ():
            if name not in lost and name in _ALWAYS_SAID | AMOUNTS:
                self._note_cells(name, {values.get(name, "")})
        if lost or flaw.unended or flaw.overflows:
            self.flawed[row] = lost, flaw.overflows

    def fault(self, row: int, *, first: bool) -> str:
        """`first` says that the row begins its order, and so has the order's own fields."""
        if row not in self.flawed:
            return ""
        lost, overflows = self.flawed[row]
        missed = first and any(n in self._spelled_out and n not in self._left_blank for n in lost)
        if row == self._unended and (self._cut or missed):
            return CUT
        # Some programs leave off a row's empty last cells, and then many rows are short.
        if row != self._unended and (missed or (lost and self._shortened == 1)):
            return _SHORT
        return _LONG if overflows else ""

    def _note_cells(self, name: str, cells: set[str]) -> None:
        if "" in cells:
            self._left_blank.add(name)
        elif cells and (name in _ALWAYS_SAID or any(map(_NONE.fullmatch, cells))):
            self._spelled_out.add(name)


def _lost_its_decimals(field: str, values: Mapping[str, str]) -> bool:
    if field not in AMOUNTS or field not in values or _DECIMALS.search(values[field]):
        return False
    others = [text for name, text in values.items() if name in AMOUNTS and name != field]
    return values[field] != "0" and bool(others) and all(map(_DECIMALS.search, others))
