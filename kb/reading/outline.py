"""Markdown split along its headings, also those that were typed rather than styled."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, pairwise
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kb.catalogue.prices import MONEY

# Typed headings rank below the six levels that Markdown has.
_CAPITALS, _BOLD, _SHORT_LINE, _QUESTION = 7, 8, 9, 10
_ASKS = re.compile(
    r"(?:(?:Q|Question ?)\d* ?[:.)]\s*([^?]{4,200}\??)"
    r"|((?:\d+[.)] )?(?:(?:Wh(?:at|en|ere|ich|o|y)|How|Do|Does|Can"
    r"|Could|Is|Are|Will|Should|May|Am)\b[^.?!]{2,150}|(?:I|My)\b[^?:]{2,150})\?))\s*(.*)"
)
_MORE_QUESTIONS = re.compile(r"(?:[^.!?:]{2,100}\?){0,3}")
_ANSWER_MARK = re.compile(r"^(?:[AR]\d*|Ans(?:wer)?) ?[:)]\s*")
_BULLET = re.compile(r"[•●▪◦·\x7f]\s*")
_NUMBERED_HEADING = re.compile(r"[A-Z][\w &/'-]{2,40}\n\s*[A-Z]")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_STRUCK = re.compile(r"~~[^~\n]{1,500}~~ ?")
_STYLED = re.compile(
    r"(?i)<(?:s|del|strike|sup|style)[ >]|<\w[^<>]{0,500}\b(?:hidden|style=|class=)"
)
_MARKUP = re.compile(r"[\\`*_~\[<&]")
_LABEL = re.compile(r"[A-Z][\w /&'-]{0,30}:(?:\s|$)")


@dataclass(frozen=True, slots=True)
class OutlineLine:
    """A paragraph, list item, table row or heading, as plain text."""

    kind: Literal["text", "item", "row", "heading"]
    text: str
    level: int = 0
    cells: tuple[tuple[str, str], ...] = ()
    """A table row's cells, each with its column's heading."""


@dataclass(frozen=True, slots=True)
class Section:
    headings: tuple[str, ...]
    """From the outermost to its own. Empty for text above the first heading."""
    lines: tuple[OutlineLine, ...]


def visible(markdown: str) -> str:
    """Without comments, and without what is struck out or hidden."""
    text = _STRUCK.sub("", _COMMENT.sub("", markdown))
    if _STYLED.search(text):
        text = _from_html(_parser().render(text))
    return text.strip()


def _from_html(html: str) -> str:
    from kb.reading.markup import html_to_markdown

    return html_to_markdown(html)


def outline(markdown: str, *, typed_headings: bool = True) -> tuple[Section, ...]:
    lines = list(_without_idle_headings(_lines(markdown)))
    styled = sum(line.kind == "heading" and line.level < _CAPITALS for line in lines)
    stack: list[OutlineLine] = []
    sections: list[tuple[tuple[str, ...], list[OutlineLine]]] = [((), [])]
    for line in _with_typed_headings(lines, styled) if typed_headings else lines:
        if line.kind == "heading":
            stack = [*(above for above in stack if above.level < line.level), line]
            sections.append((tuple(heading.text for heading in stack), []))
        else:
            sections[-1][1].append(line)
    return tuple(Section(path, tuple(body)) for path, body in sections if path or body)


def _without_idle_headings(lines: Iterable[OutlineLine]) -> Iterator[OutlineLine]:
    """A sentence that heads nothing is only in large type, and would be lost as a heading."""
    for line, following in pairwise(chain(lines, [OutlineLine("heading", "")])):
        heads_nothing = following.kind == "heading" and following.level <= line.level
        is_idle = line.level > 1 and heads_nothing and line.text.endswith(".")
        yield OutlineLine("text", line.text) if is_idle else line


@cache
def _parser() -> MarkdownIt:
    # In a text file, indented lines are not code.
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")


@cache
def _block_parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable(["code", "inline", "text_join"])


def _tokens(markdown: str) -> list[Token]:
    """Most paragraphs have no markup, and looking for it is a third of the parser's work."""
    references: dict[str, object] = {}
    tokens = _block_parser().parse(markdown, references)
    for token in tokens:
        if token.type == "inline" and _MARKUP.search(token.content):
            token.children = _parser().parseInline(token.content, references)[0].children
    return tokens


def _lines(markdown: str) -> Iterator[OutlineLine]:
    tokens = _tokens(markdown)
    header: list[str] = []
    cells: list[str] = []
    for at, token in enumerate(tokens):
        if token.type == "html_block":
            yield from _lines(_from_html(token.content).replace("<", "&lt;"))
        elif token.type == "fence":
            yield from (OutlineLine("text", text) for text in _unwrap(token.content))
        elif token.type == "table_open":
            header = []
        elif token.type == "tr_close" and cells:
            yield _row(header, cells)
            cells = []
        elif token.type == "inline" and tokens[at - 1].tag in ("th", "td"):
            (header if tokens[at - 1].tag == "th" else cells).append(
                " ".join(_plain(token).split())
            )
        elif token.type == "inline":
            item = tokens[at - 2]
            in_list = item.type == "list_item_open"
            # "1. Delivery" above a paragraph is a numbered heading, as in terms of sale.
            heads = item.markup == "." and _NUMBERED_HEADING.match(token.content)
            yield from _prose(token, tokens[at - 1].tag, in_list and not heads)


def _prose(token: Token, tag: str, in_list: bool) -> Iterator[OutlineLine]:
    texts = _unwrap(_plain(token))
    if texts and tag.startswith("h"):
        yield OutlineLine("heading", " ".join(texts), int(tag[1]))
    elif texts and in_list:
        yield OutlineLine("item", " ".join(texts))
    else:
        bold = re.match(r"(?:\*\*|__)[^*_\n]{2,100}(?:\*\*|__) *(?:\n|$)", token.content)
        for at, text in enumerate(texts):
            if bold and at == 0 and not text.endswith((".", "!")) and not MONEY.search(text):
                yield OutlineLine("heading", text.rstrip(":"), _QUESTION if "?" in text else _BOLD)
            elif bullet := _BULLET.match(text):
                yield OutlineLine("item", text[bullet.end() :])
            else:
                yield OutlineLine("text", text)


def _row(header: Sequence[str], cells: Sequence[str]) -> OutlineLine:
    filled = tuple((name, cell) for name, cell in zip(header, cells, strict=False) if cell)
    rest = [f"{name} {cell}".strip() if len(cells) > 2 else cell for name, cell in filled[1:]]
    first = filled[0][1] if filled else ""
    return OutlineLine("row", f"{first}: {', '.join(rest)}" if rest else first, cells=filled)


def _plain(token: Token) -> str:
    if not _MARKUP.search(token.content):
        return unicodedata.normalize("NFC", token.content)
    parts, link, struck = [], "", False
    for child in token.children or ():
        if child.type in ("s_open", "s_close"):
            struck = child.type == "s_open"
        elif child.type in ("text", "code_inline") and not struck:
            parts.append(child.content)
        elif child.type in ("softbreak", "hardbreak") or child.content.startswith("<br"):
            parts.append("\n")
        elif child.type == "link_open":
            link = str(child.attrs.get("href", ""))
        elif child.type == "link_close" and link.startswith("http") and parts[-1:] != [link]:
            parts.append(f" ({link})")
    return unicodedata.normalize("NFC", "".join(parts))


def _unwrap(text: str) -> list[str]:
    """Join lines that were broken to fit a page, and keep apart those broken on purpose."""
    lines: list[list[str]] = []
    for line in filter(None, (" ".join(raw.split()) for raw in text.split("\n"))):
        if lines and _continues(lines[-1][-1], line):
            lines[-1].append(line)
        else:
            lines.append([line])
    return [" ".join(parts) for parts in lines]


def _continues(before: str, line: str) -> bool:
    if _LABEL.match(line) or _BULLET.match(line) or before.endswith((".", "!", "?")):
        return False
    priced = MONEY.search(before[-12:]) and MONEY.search(line)
    return line[0].islower() or before.endswith(",") or (len(before) >= 60 and not priced)


def _with_typed_headings(lines: list[OutlineLine], styled: int) -> Iterator[OutlineLine]:
    capitals = sum(line.text.isupper() for line in lines)
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else None
        asked = _ASKS.fullmatch(line.text) if line.kind != "row" else None
        is_answered = following and following.kind != "heading"
        if asked and line.kind == "heading":
            yield replace(line, text=f"{asked[1] or asked[2]} {asked[3]}".strip())
        elif asked and is_answered and _MORE_QUESTIONS.fullmatch(asked[3]):
            yield OutlineLine("heading", f"{asked[1] or asked[2]} {asked[3]}".strip(), _QUESTION)
        elif asked and asked[3]:
            yield OutlineLine("heading", asked[1] or asked[2], _QUESTION)
            yield OutlineLine("text", _ANSWER_MARK.sub("", asked[3]))
        elif line.kind == "text" and following and (level := _level(line, following, styled, at)):
            is_title = at == 0 and not styled and (level != _CAPITALS or capitals == 1)
            yield OutlineLine("heading", line.text.rstrip(":"), 1 if is_title else level)
        elif mark := _ANSWER_MARK.match(line.text):
            yield replace(line, text=line.text[mark.end() :])
        elif line.text:
            yield line


def _level(line: OutlineLine, following: OutlineLine, styled: int, at: int) -> int:
    """The level of the heading that a line of plain text is meant as, or 0."""
    text = line.text
    if (
        len(text.split()) > 8
        or re.search(r"[.!,;]$|: |@|\d{5}$|\d[A-Z]{2}$", text)
        or MONEY.search(text)
    ):
        return 0
    if text.isupper() and len(text) > 3:
        return _CAPITALS
    if styled > 1 or not text[0].isupper() or text.endswith(":"):
        return 0
    heads_something = (
        at == 0
        or following.kind != "text"
        or following.text.isupper()
        or following.text.endswith((".", "?", "!", ":"))
        or _LABEL.match(following.text)
        or MONEY.search(following.text)
    )
    return _SHORT_LINE if heads_something else 0
