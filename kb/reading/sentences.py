"""A section as sentences, each of which can be quoted without changing its meaning."""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby

from kb.reading.outline import Line, Section

LONGEST = 500
_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z\d\"“($£€¥₹])|\s[|·]\s(?=[A-Z][\w ]{1,20}: )")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|Mrs?|Ms|Dr|St|No|Rs|approx|incl|excl|fl|[A-Z]|U\.S|U\.K)|^\d+)\.$"
)


def sentences(section: Section) -> list[tuple[int, str]]:
    """Each sentence with the number of its paragraph."""
    paragraphs: list[list[str]] = []
    for kind, group in groupby(section.lines, lambda line: line.kind):
        lines = list(group)
        if kind == "item":
            introduced = paragraphs and paragraphs[-1][-1].endswith(":")
            lead = paragraphs[-1].pop() if introduced else ""
            paragraphs += _list(lead, lines)
        else:
            paragraphs += [split(line.text) for line in lines]
    return [(number, text) for number, paragraph in enumerate(paragraphs) for text in paragraph]


def split(paragraph: str) -> list[str]:
    pieces: list[str] = []
    for piece in _BREAK.split(paragraph):
        # A question says nothing by itself, so it stays with its neighbour.
        asks = piece.startswith(("Q:", "Question:")) or piece.endswith("?")
        if pieces and len(pieces[-1]) < LONGEST and (asks or _unfinished(pieces[-1])):
            pieces[-1] += f" {piece}"
        else:
            pieces.append(piece)
    return [
        part
        for piece in pieces
        for part in ([piece] if len(piece) <= LONGEST else textwrap.wrap(piece, LONGEST))
    ] or [""]


def _unfinished(piece: str) -> bool:
    return bool(_ABBREVIATION.search(piece[-12:])) or (piece.endswith("?") and ". " not in piece)


def _list(lead: str, items: list[Line]) -> Iterator[list[str]]:
    texts = [item.text for item in items]
    joined = ("; " if any("," in text for text in texts) else ", ").join(
        text.rstrip(".,;") for text in texts
    )
    brief = all(len(text.split()) <= (10 if lead else 4) and ":" not in text for text in texts)
    if brief and len(joined) <= 300:
        yield [f"{lead} {joined}.".strip()]
        return
    if len(lead) > 120:
        yield [lead]
        lead = ""
    for text in texts:
        # "Opened bottles" means nothing without "We cannot take back:".
        yield split(f"{lead} {text}".strip())
