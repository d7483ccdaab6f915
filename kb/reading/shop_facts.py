"""What a shop says only around its pages, in the header or the footer."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kb.catalogue.prices import DISCOUNT, END_DATE, MONEY
from kb.reading.nodes import ancestors, plain, text_of

_FOOTERS = "footer, [role=contentinfo], [class*=footer i], [id*=footer i]"
_BARS = f"header, [class*=announce i], [class*=ticker i], [class*=marquee i], marquee, {_FOOTERS}"
_POP_UPS = "dialog, [role=dialog], [class*=modal i], [class*=popup i], [id*=modal i], [id*=popup i]"
_CARRIAGE = re.compile(r"(?i)\b(?:ship(?:s|ping)?|delivery|postage)\b")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"(?i)\b(?:phone|tel|call)\b[^\d+(]{0,12}([+(]?\d[\d ().-]{6,18}\d)")
_HOURS = re.compile(r"(?i)\b(?:mon|tue|daily)\w*\b.{0,40}?\d ?(?:[ap]\.?m\b|[:.]\d\d)")
_INLINE = ("a", "b", "strong", "em", "i", "u", "font")
_LONGEST = 140


class ShopFacts:
    """Reads the page at once, so the page may be cut down afterwards."""

    def __init__(self, page: LexborHTMLParser) -> None:
        footers = [each for each in page.css(_FOOTERS) if not each.css_first("main, h1")]
        below = list(dict.fromkeys(line for footer in footers for line in _lines(_parts(footer))))
        written = (found[0] for line in below if (found := _EMAIL.search(line)))
        called = (found[1] for line in below if (found := _PHONE.search(line)))
        address = page.css_first("footer address:not(:has(a))")
        self._contacts = {
            "Our email address is": _link(page, "mailto") or next(written, ""),
            "Our phone number is": _link(page, "tel") or next(called, ""),
            "Our address is": " ".join(address.text(separator=" ").split()) if address else "",
            "Our opening hours are": next(filter(_HOURS.search, below), ""),
        }
        notices = (part for line in _lines(_notices(page)) for part in re.split(" [|·•] ", line))
        self._shipping = next(filter(_offers_free_shipping, notices), "")

    def markdown(self, body: str) -> str:
        """The sections that follow the page's own text."""
        contacts = [f"{lead} {fact.rstrip('.')}." for lead, fact in self._contacts.items() if fact]
        shipping = [f"{self._shipping.rstrip('.!')}."] * (plain(self._shipping) not in plain(body))
        sections = {"Free shipping": shipping, "Contact us": contacts}
        return "".join(
            "\n\n".join(["", f"## {heading}", *facts])
            for heading, facts in sections.items()
            if facts
        )


def _link(page: LexborHTMLParser, scheme: str) -> str:
    links = (*page.css(f"footer a[href^='{scheme}:']"), *page.css(f"a[href^='{scheme}:']"))
    targets = (unquote(re.split("[:?]", link.attrs.get("href") or ":")[1]) for link in links)
    return next(filter(None, map(str.strip, targets)), "")


def _parts(root: LexborNode | None) -> Iterable[LexborNode]:
    return root.traverse(include_text=True) if root else ()


def _notices(page: LexborHTMLParser) -> Iterator[LexborNode]:
    """What stands above the page's content or in a bar. Further down, customers speak too."""
    above = takewhile(lambda node: node.tag not in ("main", "h1", "h2"), _parts(page.body))
    bars, pop_ups = (
        [part for box in page.css(names) if not box.css_first("main") for part in _parts(box)]
        for names in (_BARS, _POP_UPS)
    )
    passing = {each.mem_id for each in pop_ups}
    return (node for node in (*above, *bars) if node.mem_id not in passing)


def _lines(nodes: Iterable[LexborNode]) -> Iterator[str]:
    read: dict[int, str] = {}
    for node in nodes:
        if node.is_text_node and node.text().strip():
            line = next((above for above in ancestors(node) if above.tag not in _INLINE), node)
            if line.mem_id not in read:
                read[line.mem_id] = " ".join(line.text(separator=" ").split())
            if len(read[line.mem_id]) <= _LONGEST:
                yield text_of(node) if line.css_first("br") else read[line.mem_id]


def _offers_free_shipping(line: str) -> bool:
    """Its standing terms. Not a sale, nor a cart's "You are $20 away"."""
    is_offer = "free" in line.lower() and _CARRIAGE.search(line)
    has_terms = re.search(r"(?i)\b(?:over|above|from|on|all|across|within|\w+wide)\b", line)
    is_passing = DISCOUNT.search(line) or END_DATE.search(line)
    is_cart = re.search(r"(?i)\b(?:you|your|more|away)\b|[{}\[\]]", line)
    return bool(is_offer and (has_terms or MONEY.search(line))) and not (is_passing or is_cart)
