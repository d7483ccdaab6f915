"""Prints results. What documents and customers wrote cannot steer the terminal."""

import json
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from tools.text import printable

_ROWS_MEASURED = 1000


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    """For what is not the result."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """One line a row, streamed. Prints nothing if there are no rows."""
    lines = ([" ".join(cell.split()) for cell in row] for row in rows)
    if top := list(islice(lines, _ROWS_MEASURED)):
        widths = [max(map(len, column)) for column in zip(header, *top, strict=True)]
        for cells in chain([header], top, lines):
            say("  ".join(map(str.ljust, cells, widths)).rstrip())


class JsonList:
    """Streams a JSON list, an entry a line. A list that was cut short is left unclosed."""

    def __init__(self) -> None:
        self._started = False

    def add(self, entry: object) -> None:
        sys.stdout.write((",\n" if self._started else "[\n") + json.dumps(entry))
        self._started = True

    def close(self) -> None:
        print("\n]" if self._started else "[]")
