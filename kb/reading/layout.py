"""Text that only its layout keeps apart, or together."""

import re
from html import escape

from selectolax.lexbor import LexborNode

from kb.catalogue.prices import MONEY
from kb.reading.nodes import HEADINGS, inside, remove, replace, sibling, text_of
from kb.search.words import terms

_PARTS = ("div", "span", "p", "b", "strong", "small", "a", "label")
_VALUE = re.compile(r"(?i)(?<![\w-])\d|@|\bfree\b")
_HEADING_LINE = re.compile(r"(#+) (.*)")


def join_rows(root: LexborNode) -> None:
    """A label with short values beside or under it is one line: "Express: 2 days, $9"."""
    for row in inside(root, "div, li"):
        cells = [each for each in row.iter() if text_of(each)]
        if not 1 < len(cells) < 5 or any(each.tag not in _PARTS for each in cells):
            continue
        is_prose = _has_own_text(row) or sum(each.tag == "p" for each in cells) > 2
        if is_prose or any(inside(each, "div, p, ul, table, br") for each in cells):
            continue
        label, *values = map(text_of, cells)
        is_label = re.fullmatch(r"[^\W\d][^\d.!?]{1,40}(?: \d)?", label)
        are_values = all(len(each) < 60 and not each.endswith((".", "?")) for each in values)
        is_link = cells[0].tag == "a" or row.css_first(", ".join((*HEADINGS, "a[href^=http]")))
        if is_label and are_values and any(map(_VALUE.search, values)) and not is_link:
            line = escape(f"{label.rstrip(': ')}: {', '.join(values)}")
            replace(row, f"<li>{line}</li>" if row.tag == "li" else f"<p>{line}</p>")


def place_labels(root: LexborNode, title: LexborNode | None) -> None:
    """A few words above a heading belong to its section, not to the one before."""
    for heading in inside(root, ", ".join(HEADINGS)):
        label, box = sibling(heading, "prev"), heading.parent
        if not (label and box and label.tag in _PARTS) or label.css_first("a, p + p"):
            continue
        text, said = text_of(label), text_of(heading)
        is_label = 0 < len(text.split()) < 5 and not text.endswith((".", "!", "?", ":"))
        if not is_label or box.mem_id == root.mem_id or not text_of(box).startswith(text):
            continue
        is_title = title and heading.mem_id == title.mem_id
        is_new = re.search(r"[^\W\d]", text) and terms(text) - terms(said)
        if _VALUE.search(text) and not text.isdigit():
            heading.insert_after(label)
        elif is_new and not (is_title or said.endswith("?") or _is_card(box)):
            replace(heading, f"<{heading.tag}>{escape(f'{text}: {said}')}</{heading.tag}>")
        remove([label])


def _is_card(box: LexborNode) -> bool:
    """Over a name and a price, a label is a badge such as "New"."""
    return any(MONEY.fullmatch(text_of(each)) for each in inside(box, "*"))


def part_neighbours(root: LexborNode) -> None:
    """Style sheets set `<b>Email</b><span>hi@…</span>` apart, so its words get a space."""
    for node in inside(root, ":is(div, li, a) > :is(b, strong, span, small, a)"):
        after = node.next
        if after is None or after.tag not in ("b", "strong", "span", "small", "a"):
            continue
        left, right = node.text(), after.text()
        if re.search(r"\w\w\)?$", left) and re.match(r"\w\w|[$£€₹]", right):
            # In a sentence, an editor may have cut one word in two.
            is_number = left[-1].isdigit() and right[0].isdigit()
            if node.parent and not is_number and not _has_own_text(node.parent):
                node.insert_after(" ")


def without_idle_headings(body: str) -> str:
    """A sentence or an amount in large type, with nothing under it, is text."""
    blocks = body.split("\n\n")
    for at in reversed(range(len(blocks))):
        heading = _HEADING_LINE.fullmatch(blocks[at])
        following = _HEADING_LINE.fullmatch(blocks[at + 1]) if at + 1 < len(blocks) else None
        if not heading:
            continue
        is_idle = at + 1 == len(blocks) or (following and len(following[1]) <= len(heading[1]))
        text = heading[2].strip("* ")
        is_statement = text.endswith((".", "!")) and len(text.split()) > 4
        states = is_statement or MONEY.search(text) or re.search(r"\d[\d ()-]{7}", text)
        if (is_idle and states and not text.endswith("?")) or MONEY.fullmatch(text):
            blocks[at] = heading[2]
    return "\n\n".join(blocks)


def _has_own_text(node: LexborNode) -> bool:
    return bool(node.text(deep=False).strip())
