"""The few sentences around a hit that make a reply."""

import re
from collections.abc import Sequence

from kb.catalogue.prices import MONEY
from kb.search.entries import Entry

_SHORT_REPLY = 320
_SHORT_SECTION = 160
_LEANS_BACK = re.compile(
    r"(?:It|They|This|That|These|Those|Otherwise|But|However|After that|Then)\b"
)
_QUALIFIES = re.compile(r"(?i)\b(?:not|only|must|except|unless|avoid|but|however|otherwise|if)\b")
VERDICT = re.compile(r"(?i)(?:yes|no|nope|sure|absolutely|of course|not yet|we do)\s*[,.!–—-]")


def opening(entries: Sequence[Entry], row: int, length: int = _SHORT_REPLY) -> list[int]:
    """The first sentences at or under a row, from one section."""
    first = entries[row]
    rows: list[int] = []
    for at in range(row, min(row + 12, len(entries))):
        entry = entries[at]
        inside = entry.headings[: len(first.headings)] == first.headings
        if entry.document is not first.document or not inside:
            break
        if rows and (entry.section != entries[rows[0]].section or len(entry.text) > length):
            break
        if not entry.is_heading:
            rows.append(at)
            length -= len(entry.text)
    return rows


def around(entries: Sequence[Entry], row: int) -> list[int]:
    """A sentence, with the neighbours that it depends on or that qualify it."""
    entry = entries[row]
    if entry.is_heading:
        return opening(entries, row)
    start = row
    while start > max(row - 3, 0) and _same_section(entries[start - 1], entry):
        start -= 1
    is_faq = entry.headings[-1].endswith("?")
    answer = opening(entries, start, _SHORT_REPLY if is_faq else _SHORT_SECTION)
    one_paragraph = all(adjoins(entries, row, other) for other in answer)
    if row in answer and (is_faq or (one_paragraph and not entry.product)):
        return answer
    if entry.product and len(prices := _price_lines(entries, row)) > 1:
        return prices
    rows = [row]
    # In a product's description "It" is the product, not the sentence before.
    if not entry.product and _LEANS_BACK.match(entry.text) and adjoins(entries, row, row - 1):
        rows.insert(0, row - 1)
    if adjoins(entries, row, row + 1):
        text = entries[row + 1].text
        leans = not entry.product and _LEANS_BACK.match(text)
        if (leans or _QUALIFIES.search(text)) and len(entry.text + text) < _SHORT_REPLY:
            rows.append(row + 1)
    return rows


def _price_lines(entries: Sequence[Entry], row: int) -> list[int]:
    """One size's line alone would pass for a recommendation of that size."""
    near = range(max(row - 3, 0), min(row + 4, len(entries)))
    own = (at for at in near if _same_section(entries[at], entries[row]))
    short = (at for at in own if len(entries[at].text) < 60)
    lines = [at for at in short if (m := MONEY.search(entries[at].text)) and _is_label(m)]
    return lines if row in lines else []


def _is_label(money: re.Match[str]) -> bool:
    return not re.search(r"\b(?:is|are|costs?) $", money.string[: money.start()])


def wording(entries: Sequence[Entry], rows: Sequence[int], *, as_asked: bool = False) -> str:
    """`as_asked`: the customer asked the very question that these sentences answer."""
    text = " ".join(_closed(entries[row].text) for row in rows)
    first = entries[rows[0]]
    heading = first.headings[-1]
    # A bare "Yes." would answer the customer's question, which may differ from the FAQ's.
    if heading.endswith("?") and not as_asked and (VERDICT.match(text) or len(text) < 30):
        return f"On “{heading}”: {text}"
    fragment = not first.text.endswith((".", "!", "?")) or first.text.count(",") * 4 > len(
        first.text.split()
    )
    if fragment and heading not in (first.product, first.document.title) and ":" not in first.text:
        return text if heading.endswith("?") else f"{heading}: {text}"
    return text


def _closed(sentence: str) -> str:
    return f"{sentence}." if sentence[-1:].isalnum() and "http" not in sentence else sentence


def adjoins(entries: Sequence[Entry], row: int, other: int) -> bool:
    if not 0 <= other < len(entries):
        return False
    a, b = entries[row], entries[other]
    return _same_section(a, b) and a.paragraph == b.paragraph


def _same_section(a: Entry, b: Entry) -> bool:
    return a.document is b.document and a.section == b.section
