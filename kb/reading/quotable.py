"""A section as sentences, each of which can be quoted without changing its meaning."""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby

from kb.reading.outline import OutlineLine, Section
from kb.sentences import split_sentences

LONGEST = 500
_BETWEEN_FACTS = re.compile(r"\s[|·]\s(?=[A-Z][\w ]{1,20}: )")
# A stream cannot wait to see whether these go on, as in "No. 5" or "St. Ives".
_MAY_GO_ON = re.compile(r"\b(?:Ms|St|No|[A-Z])\.$")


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
    for piece in (s for fact in _BETWEEN_FACTS.split(paragraph) for s in split_sentences(fact)):
        # A question says nothing by itself, so it stays with its neighbour.
        asks = piece.startswith(("Q:", "Question:")) or piece.endswith("?")
        goes_on = asks or piece[0].islower()
        if pieces and len(pieces[-1]) < LONGEST and (goes_on or _unfinished(pieces[-1])):
            pieces[-1] += f" {piece}"
        else:
            pieces.append(piece)
    return [
        part
        for piece in pieces
        for part in ([piece] if len(piece) <= LONGEST else textwrap.wrap(piece, LONGEST))
    ] or [""]


def _unfinished(piece: str) -> bool:
    return bool(_MAY_GO_ON.search(piece[-12:])) or (piece.endswith("?") and ". " not in piece)


def _list(lead: str, items: list[OutlineLine]) -> Iterator[list[str]]:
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
