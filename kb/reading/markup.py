"""HTML as Markdown."""

import re
from contextlib import suppress
from html import escape

from markdownify import MarkdownConverter
from selectolax.lexbor import LexborHTMLParser, LexborNode

from kb.catalogue.prices import MONEY
from kb.errors import KnowledgeError
from kb.reading.grids import Cell, grid_html, spread
from kb.reading.nodes import (
    HEADINGS,
    ancestors,
    inside,
    names_of,
    remove,
    replace,
    sibling,
    text_of,
)
from kb.reading.visibility import remove_unseen

NO_TEXT = (
    "title, script, style, svg, iframe, select, textarea, input, video, audio, canvas, img, object"
)
_OLD_PRICE = re.compile(r"\b(?:compare|was|old|original|strike\w*|crossed|rrp|msrp|mrp)\b")
_TOGGLES = "summary, dt, button, [role=button], [aria-expanded], label"
_BLOCKS = ", ".join((*HEADINGS, "p, div, li, br", _TOGGLES))
# An indented line of a sentence was only wrapped in the editor.
_WRAPPED = re.compile(r"(?<=\S) ?\n[ \t]+(?=\S)")
# Site builders fill an empty line with a character of no width.
_SPACER = re.compile(r"\u200b|(?<!\S)\u200d")
_LONGEST_HEADING = 15  # words; a longer sentence is only in large type
_CONVERTER = MarkdownConverter(heading_style="ATX", bullets="-")


def html_to_markdown(html: str) -> str:
    """Only what a reader would see of a piece of HTML, such as a product's description."""
    page = LexborHTMLParser(html)
    remove_unseen(page)
    remove(page.css(f"{NO_TEXT}, nav"))
    if page.body is None:
        return ""
    mend_prices(page.body)
    return node_to_markdown(page.body)


def mend_prices(root: LexborNode) -> None:
    """Raised cents get their decimal point, and the price before a sale goes."""
    for cents in inside(root, "sup, [class*=cents], [class*=fraction], [class*=decimal]"):
        if re.fullmatch(r"\d\d", digits := text_of(cents)):
            price = next((a for a in ancestors(cents) if text_of(a) != digits), root)
            mark = "," if re.search(r"\d\.\d{3}", whole := text_of(price)) else "."
            mended = re.sub(rf"(?<=\d) ?{digits}(?!\d)", mark + digits, whole)
            if MONEY.fullmatch(mended):  # spaces between its parts would split the number
                remove(price.iter(include_text=True))
                price.insert_child(mended)
            elif (
                any(mark + digits in money[0] for money in MONEY.finditer(mended))
                and mended != whole
            ):
                cents.replace_with(mark + digits)
    for node in inside(root, "[class]"):
        is_old = _OLD_PRICE.search(names_of(node)) and len(text := text_of(node)) < 40
        if is_old and len(MONEY.findall(text)) == 1 and len(MONEY.findall(_around(node))) > 1:
            remove([node])


def _around(node: LexborNode) -> str:
    """The text of its parent's parent, where the new price would be."""
    near = list(ancestors(node))[:2]
    return text_of(near[-1]) if near else ""


def node_to_markdown(root: LexborNode) -> str:
    reveal_addresses(root)
    _join_wrapped_lines(root)
    _questions_as_headings(root)
    for line_break in inside(root, ":is(b, strong, i, em) > br:last-child"):
        if line_break.parent and not line_break.next:  # Markdown would lose it there
            line_break.parent.insert_after(line_break)
            remove([line_break])
    for bold in inside(root, "b, strong, i, em"):
        # Nor does it end bold type between a colon and a letter.
        if bold.next and re.search(r"[^\w\s]$", bold.text()) and re.match(r"\w", bold.next.text()):
            bold.insert_after(" ")
    for heading in inside(root, ", ".join(HEADINGS)):
        text, is_quoted = text_of(heading), any(a.tag == "blockquote" for a in ancestors(heading))
        is_long = len(text.split()) > _LONGEST_HEADING and text.endswith(".")
        is_item = heading.parent and heading.parent.tag == "li" and text == text_of(heading.parent)
        is_long = is_long or bool(is_item and not text.endswith("?"))
        if is_long or (is_quoted and not text.endswith("?") and not sibling(heading, "next")):
            replace(heading, f"<p>{heading.inner_html or ''}</p>")
    for table in reversed(inside(root, "table")):
        _flatten(table)
    for link in inside(root, "a"):
        is_wrapper = link.css_first("p, div, h2, h3, h4, br")
        is_quotable = re.fullmatch(r"http.{1,150}", link.attrs.get("href") or "")
        if is_wrapper or not is_quotable or not text_of(link):
            link.unwrap()
        elif "title" in link.attrs:
            del link.attrs["title"]
    try:
        markdown = _CONVERTER.convert(_plainly(root.html or ""))
    except RecursionError as error:
        raise KnowledgeError("its HTML is nested too deeply") from error
    return re.sub(r"\n\s*\n", "\n\n", _SPACER.sub("", markdown)).strip()


def _plainly(html: str) -> str:
    """Editors leave hard spaces and bold type cut in two, both of which Markdown would garble."""
    html = re.sub(r"<(/?)b(?=[ >])", r"<\1strong", html.replace("&nbsp;", " "))
    return re.sub(r"</strong><strong\b[^>]*>", "", html)


def _join_wrapped_lines(root: LexborNode) -> None:
    texts = [each for each in root.traverse(include_text=True) if each.is_text_node]
    for node in () if root.css_first("pre") else texts:
        if (joined := _WRAPPED.sub(" ", text := node.text())) != text:
            node.replace_with(joined)


def reveal_addresses(root: LexborNode | None) -> None:
    """Cloudflare writes "[email protected]", and a script decodes the address for visitors."""
    for node in inside(root, "[data-cfemail]") if root else ():
        with suppress(ValueError):
            key, *rest = bytes.fromhex(node.attrs.get("data-cfemail") or "")
            address = bytes(each ^ key for each in rest).decode()
            if link := next((each for each in ancestors(node) if each.tag == "a"), None):
                link.attrs["href"] = f"mailto:{address}"
            node.replace_with(address)


def _questions_as_headings(root: LexborNode) -> None:
    """What opens an answer heads it. Other buttons say nothing."""
    for node in inside(root, "dd"):
        replace(node, node.inner_html or "")
    asking = [
        node
        for node in inside(root, "div, a[href^='#']")
        if _is_question(node) and not inside(node, _BLOCKS) and sibling(node, "next")
    ]
    for node in (*reversed(inside(root, _TOGGLES)), *asking):
        text = text_of(node).strip("+−–-▾▼›> ")
        if any(above.tag in HEADINGS for above in ancestors(node)) or len(text) > 250:
            continue
        opens = node.tag in ("summary", "dt") or text.endswith("?") or "aria-expanded" in node.attrs
        if text and (opens or (sibling(node, "next") and "accordion" in names_of(node))):
            heading = node.css_first(", ".join(HEADINGS[1:]))
            tag = heading.tag if heading else "h6"
            replace(node, f"<{tag}>{escape(text)}</{tag}>")
        elif node.tag != "label":
            remove([node])


def _is_question(node: LexborNode) -> bool:
    """What is named a question may be several sentences."""
    asked = re.fullmatch(r"(.+)\?[ +−▾▼›-]*", text_of(node))
    return bool(asked and (not re.search("[.!?]", asked[1]) or "question" in names_of(node)))


def _flatten(table: LexborNode) -> None:
    filled = sum(bool(text_of(cell)) for cell in table.css("td, th"))
    is_frame = filled == 1 or inside(table, "table, h1, h2")
    if is_frame or table.attrs.get("role") == "presentation":
        # It only lays the page out.
        cells = (cell for part in table.iter() for row in part.iter() for cell in row.iter())
        replace(table, "".join(f"<div>{cell.inner_html or ''}</div>" for cell in cells))
        return
    rows = [
        [
            (_cell(cell), _span(cell, "rowspan"), _span(cell, "colspan"))
            for cell in row.iter()
            if cell.tag in ("td", "th")
        ]
        for row in table.css("tr")
    ]
    caption = table.css_first("caption")
    replace(table, f"<p>{caption.inner_html if caption else ''}</p>{grid_html(spread(rows))}")


def _cell(cell: LexborNode) -> Cell:
    for block in inside(cell, "p, br, li, div"):
        block.insert_before(" ")
    return Cell(text_of(cell), cell.tag == "th")


def _span(cell: LexborNode, name: str) -> int:
    digits = re.match(r"\s*([1-9][0-9]{0,3})", cell.attrs.get(name) or "")
    return int(digits[1]) if digits else 1
