"""What a web page is called, and which of its elements says so."""

import re
from html import escape, unescape

from selectolax.lexbor import LexborNode

from kb.reading.nodes import ancestors, inside, plain, remove, replace, text_of
from kb.search.words import terms

_PARTS = re.compile(r"\s[|–—·•»-]\s")
_PRODUCT_NAME = ", ".join(
    f"[class~=product{gap}{word} i]" for gap in ("-", "_", "__", "") for word in ("title", "name")
)


def tab_parts(tab: str, shop: str) -> list[str]:
    parts = _PARTS.split(tab)
    return [part for part in parts if part and part != shop] or parts


def title_heading(root: LexborNode, named: list[str], address: str) -> LexborNode | None:
    """`named` are the parts of the tab's text, and `address` the last part of the page's own."""
    return (
        _heading(root, named[0])
        or _addressed_heading(root, named, address)
        or _styled_heading(root, named)
        or _product_name(root)
    )


def title_of(heading: LexborNode | None, named: list[str], address: str, shop: str) -> str:
    """Under a slogan such as "Fast out, easy back", the tab and the address name the subject."""
    subject = next((part for part in named if _agree(part, address)), "")
    title = text_of(heading)
    if address and not title and named[0] in ("", shop):
        return re.sub(r"[\W_]+", " ", address).strip().capitalize()
    return subject if subject and not terms(title) & terms(subject) else title or named[0]


def product_name(stated: str, title: str, shop: str) -> str:
    """Plug-ins for search engines add the shop's name and slogans to a product's."""
    parts = [part for part in _PARTS.split(stated) if part != shop]
    is_part = title in parts or (
        stated.startswith(title) and _PARTS.match(stated.removeprefix(title))
    )
    return title if not stated or is_part else stated


def _agree(text: str, address: str) -> bool:
    said, addressed = terms(text), terms(re.sub(r"[\W_]+", " ", address))
    return 2 * len(said & addressed) >= max(len(said | addressed), 1)


def _heading(root: LexborNode, named: str) -> LexborNode | None:
    """The page's own title. Several top headings are those of its sections."""
    tops = [each for each in inside(root, "h1") if text_of(each)]
    alike = [
        each
        for each in (*tops, *inside(root, "h2"))
        if text_of(each).casefold() == named.casefold()
    ]
    if len({text_of(each) for each in tops}) == 1:
        alike = [*tops, *(each for each in alike if text_of(each) == text_of(tops[0]))]
    remove([each for each in alike[1:] if each.mem_id != alike[0].mem_id])
    return alike[0] if alike else None


def _styled_heading(root: LexborNode, named: list[str]) -> LexborNode | None:
    """Old themes only set the title in large type. The tab may give the shop's name before it."""
    if root.css_first("h1"):
        return None
    # The title may have a dash of its own.
    runs = (run for at in range(len(named)) for run in (named[at:], named[: at + 1]))
    titles = {plain(unescape(" ".join(run))) for run in runs} - {""}
    for node in root.traverse(include_text=True):
        is_named = node.is_text_node and plain(text_of(node)) in titles
        if is_named and all(above.tag not in ("a", "li") for above in ancestors(node)):
            return _promoted(root, node)
    return None


def _product_name(root: LexborNode) -> LexborNode | None:
    """The only product that a page without a top heading names."""
    names = [] if root.css_first("h1") else inside(root, _PRODUCT_NAME)
    own = [each for each in names if not each.css_first("a") and 0 < len(text_of(each)) < 150]
    is_one = len({text_of(each) for each in names}) == 1
    return _promoted(root, own[0]) if own and is_one else None


def _addressed_heading(root: LexborNode, named: list[str], address: str) -> LexborNode | None:
    """Some sites give every tab the shop's name, or put that name first."""
    first = next((each for each in inside(root, "h1, h2, h3") if text_of(each)), None)
    said = text_of(first)
    is_tab = address and said in named and root.css_first("h1")
    # A linked heading is that of a card, such as "Face Towel" at /towels.
    is_addressed = first and _agree(said, address) and not first.css_first("a[href]")
    return first if is_addressed or is_tab else None


def _promoted(root: LexborNode, node: LexborNode) -> LexborNode | None:
    replace(node, f"<h1>{escape(text_of(node))}</h1>")
    return root.css_first("h1")
