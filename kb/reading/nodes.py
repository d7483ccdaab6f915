"""Small helpers for walking a parsed page."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
INLINE = ("a", "b", "strong", "em", "i", "u", "font", "small", "span", "label", "-text")


def text_of(node: LexborNode | None) -> str:
    return " ".join(node.text().split()) if node else ""


def plain(text: str) -> str:
    """Only its letters and digits, to compare it with the same text in other markup."""
    return re.sub(r"\]\([^)]*\)|[\W_]+", "", text).casefold()


def names_of(node: LexborNode) -> str:
    """Its id and classes as words: `<div id="CartDrawer">` is "cart drawer"."""
    names = f"{node.id or ''} {node.attrs.get('class') or ''}"
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", names).lower()


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while (parent := node.parent) is not None and parent.is_element_node:
        yield (node := parent)


def inside(node: LexborNode, selector: str) -> list[LexborNode]:
    """Like `css`, but never the node itself, and each match once."""
    found = {each.mem_id: each for each in node.css(selector)}
    return [each for number, each in found.items() if number != node.mem_id]


def sibling(node: LexborNode, side: Literal["prev", "next"]) -> LexborNode | None:
    other: LexborNode | None = getattr(node, side)
    while other is not None and not other.is_element_node:
        other = getattr(other, side)
    return other


def beside(node: LexborNode, side: Literal["prev", "next"]) -> str:
    """The nearest text on that side of it, on the same line."""
    other = getattr(node, side) if node.tag in INLINE else None
    while other is not None and other.tag in INLINE:
        if text := text_of(other):
            return text
        other = getattr(other, side)
    return ""


def remove(nodes: Iterable[LexborNode]) -> None:
    for node in list(nodes):
        # Only detached, since others in the list may be inside it.
        node.decompose(recursive=False)


def replace(node: LexborNode, html: str) -> None:
    if new := LexborHTMLParser(f"<div>{html}</div>").css_first("div"):
        node.insert_before(new)
    remove([node])
