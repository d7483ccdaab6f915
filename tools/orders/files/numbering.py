"""Which order each row of a sheet is of."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from tools.orders.files.fields import LINE_FIELDS
from tools.orders.files.values import BadValue, identifier

_IDENTIFYING = frozenset({"item", "sku", "placed_at", "email"})
_HEAPS = 256
_OF_ITEMS = frozenset(LINE_FIELDS)

Values = dict[str, str]


def is_remark(values: Mapping[str, str]) -> bool:
    """Units, a note or totals."""
    return _IDENTIFYING.isdisjoint(values) and not re.search(r"\d", values.get("number", ""))


class Numbering:
    """Gives rows without a number to the order above, or spoils each order they may be of."""

    def __init__(self) -> None:
        self.spoiled: dict[str, int] = {}  # an order's key, and the row that may be of it
        self.ownerless: list[int] = []
        self._above: Values = {}
        self._strays: list[tuple[int, Values]] = []
        self._number = self._key = ""
        # A hash of the key for each run of an order's rows, in heaps that are small to count.
        self._runs = [array("q") for _ in range(_HEAPS)]

    def number(
        self, rows: list[int], numbers: list[str], odd: Sequence[int], read: Callable[[int], Values]
    ) -> list[bool]:
        """Fills in `numbers`, and says which rows to keep. Only the `odd` ones may lack one."""
        kept = [True] * len(rows)
        neighbours = {0, len(rows) - 1, *(at + step for at in odd for step in (-1, 0, 1))}
        for at in sorted(neighbours - {-1, len(rows)}):
            values = read(at)
            remark = is_remark(values)
            if remark and ("number" in values or not self._above or "price" not in values):
                kept[at] = False
            elif "number" in values:
                self._spoil(self._above, values)
                self._above = values
            elif self._above and not remark and _OF_ITEMS.issuperset(values):  # merged cells
                numbers[at] = self._above["number"]
            else:
                kept[at] = False
                self._strays.append((rows[at], values))
        return kept

    def keys(self, numbers: list[str], kept: list[bool]) -> tuple[list[str], list[bool]]:
        """Each row's key, and whether its number differs from that of the row above."""
        keys, begins, above, key = [], [], self._number, self._key
        for number, is_kept in zip(numbers, kept, strict=True):
            if differs := is_kept and number != above:
                above, before, key = number, key, _key_of(number)
                if key != before:
                    self._runs[(mark := hash(key)) % _HEAPS].append(mark)
            keys.append(key)
            begins.append(differs)
        self._number, self._key = above, key
        return keys, begins

    def finish(self) -> None:
        self._strays = [stray for stray in self._strays if not _IDENTIFYING.isdisjoint(stray[1])]
        self._spoil(self._above)

    def scattered(self) -> set[int]:
        """The hashes of the keys whose rows do not all stand together."""
        heaps = (Counter(heap) for heap in self._runs if len(set(heap)) < len(heap))
        return {mark for heap in heaps for mark, runs in heap.items() if runs > 1}

    def _spoil(self, *neighbours: Values) -> None:
        for row, stray in self._strays:
            shared = [(name, text) for name, text in stray.items() if name not in _OF_ITEMS]
            owners = {
                _key_of(other["number"])
                for other in neighbours
                if other and all(other.get(name, text) == text for name, text in shared)
            }
            for key in owners or {""}:
                if key:
                    self.spoiled.setdefault(key, row)
                else:
                    self.ownerless.append(row)
        self._strays = []


def _key_of(number: str) -> str:
    try:
        return identifier(number).lstrip("#").upper()
    except BadValue:
        return ""
