"""Which lines of an order a customer's words name."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tools.refunds.model import Line


@dataclass(frozen=True)
class Match:
    """Both are empty when the words name nothing in the order."""

    chosen: dict[str, int] = field(default_factory=dict)  # line id to quantity
    candidates: tuple[str, ...] = ()  # ids of lines that fit equally: ask which


def match_items(text: str, lines: Sequence[Line]) -> Match:
    """Read `text` against the lines that `Refunds.returnable` gave."""
    raise NotImplementedError
