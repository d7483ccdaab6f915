"""Cuts a web page down to its main content."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kb.catalogue.prices import MONEY
from kb.reading.nodes import (
    HEADINGS,
    ancestors,
    beside,
    inside,
    names_of,
    remove,
    replace,
    sibling,
    text_of,
)

_LANDMARKS = (
    "nav, dialog, [role=dialog], [role=alertdialog], [role=navigation], [role=banner], "
    "[role=contentinfo], [role=search], [role=menu], [aria-modal=true]"
)
# Matched against each id and class, as "site header" for `site-header` or `siteHeader`.
_NAMED = re.compile(
    r"\b(?:bread ?crumbs?|^crumbs?|newsletter|"
    r"(?:mini|ajax|side|header) ?cart|(?<!to )cart (?:drawer|notification|popup|dropdown|preview)|"
    r"form (?:success|errors?)|success message|feedback bar|"
    r"announcement|cookies? (?:banner|bar|notice|consent|popup|law)|consent|modal|popup|offcanvas|"
    r"drawer|skip|pagination|share|sharing|social|swatch(?:es)?|nav|navbar|navigation|"
    r"related|upsells?|cross sells?|recommendations|recently viewed|reviews?|testimonials?|"
    r"copyright|marquee|ticker|comments?|facets|"
    r"toolbar|topbar|top bar|quick (?:view|add)|wishlist)\b"
)
_OUTSIDE_MAIN = re.compile(
    r"^(?:(?:site|main|page|top|mobile|global|sticky|primary|shopify section|"
    r"elementor location) )?"
    r"(?:header|footer|menu|side ?bar|masthead|colophon)(?: (?:wrap\w*|area|top|bottom|section))?$"
)
_STATE = re.compile(r"^(?:has|no|with|is|show|enable)\b|[:\[]")
_OTHER_PRODUCTS = re.compile(
    r"(?i)(?:related|similar|recommended|more|other) (?:products|items)|you (?:may|might) also"
    r"|recently viewed|(?:customers|people) (?:also|who)|frequently bought|(?:customer )?reviews\b"
    r"|testimonials|what (?!do)(?:\w+ ){1,4}say(?:ing)?(?: about us)?\W*$|we also recommend"
)
_ORDER_FORM = "form[action*=add], form.cart, form[class*=product], form[id*=product]"
_NO_PRODUCT = re.compile(
    r"(?i)^(?:#|javascript:|mailto:|tel:)|\b(?:cart|checkout|contact|wa\.me)\b"
)
_SHORT_TEXT, _LONG_TEXT = 200, 1500
_BLOCKS = "div, section, ul, ol, p, td, aside"


@dataclass(frozen=True)
class Teaser:
    """A card that leads to a product's page."""

    href: str
    name: str
    price: str


def main_content(page: LexborHTMLParser) -> LexborNode | None:
    mains = [each for each in page.css("main, [role=main]") if text_of(each)]
    root = max(mains, key=lambda each: len(text_of(each)), default=page.body)
    if root is None:
        return None
    title = next((each for each in inside(root, "h1") if _is_title(each)), None)
    spared = {each.mem_id for each in (title or root, *ancestors(title or root))}
    prose = _prose(root)

    def drop(nodes: list[LexborNode], least: int = _SHORT_TEXT if title else 0) -> None:
        # A wrapper may be named for the menu that it also holds.
        nodes = [
            n
            for n in nodes
            if n.mem_id not in spared and not 0 < max(0.8 * prose, least) < _prose(n)
        ]
        parents = [node.parent for node in nodes if node.parent]
        remove(nodes)
        # "Your cart" is all that is left of the cart.
        remove([p for p in parents if not mains and p.mem_id not in spared and _is_label(p)])

    drop(inside(root, _LANDMARKS), _LONG_TEXT)
    drop([_box(each) for each in inside(root, "form[action*=login], form[id*=login i]")])
    drop(_reviews(root))
    drop([each for each in inside(root, "[role=tablist]") if _is_tab_row(each)])
    drop([each for each in inside(root, "[class], [id]") if _is_named(each, framed=bool(mains))])
    drop(
        [each for each in inside(root, "header, footer, aside") if _is_outer(each, bool(mains))],
        _LONG_TEXT,
    )
    # A product's price and description may stand in the form that orders it.
    ordering = {each.mem_id for each in root.css(_ORDER_FORM) if MONEY.search(text_of(each))}
    drop([each for each in inside(root, "form") if each.mem_id not in ordering])
    remove(inside(root, "form label:not([class*=price i])") if not ordering else ())
    for above in (title, *ancestors(title)) if title and not mains else ():
        drop([each for each in _before(above) if not re.search(r"\w\.(?: |$)", text_of(each))])
    for heading in inside(root, ", ".join(HEADINGS[1:])):
        if _OTHER_PRODUCTS.match(text_of(heading)):
            _remove_section(heading)
    return root


def _is_tab_row(tabs: LexborNode) -> bool:
    """An accordion may take that role too, and holds its answers."""
    said = sum(len(text_of(each)) for each in tabs.css("[role=tab]") or tabs.css("a, button"))
    return not tabs.css_first("[role=tabpanel]") and len(text_of(tabs)) < 1.5 * said + 20


def _box(form: LexborNode) -> LexborNode:
    """A form with its greeting and its links, but no sentence beside it."""
    for above in ancestors(form):
        is_page = above.tag in ("body", "main") or above.css_first("h1")
        more = text_of(above).replace(text_of(form), "", 1)
        if is_page or len(more) > 100 or "." in more:
            break
        form = above
    return form


def _reviews(root: LexborNode) -> list[LexborNode]:
    """Cards side by side, each with stars and no price, are customers' words."""
    cards: dict[int, dict[int, LexborNode]] = defaultdict(dict)
    for node in inside(root, "div, span, p") if "★" in root.text() else ():
        if re.fullmatch("[★☆ ]{4,}", text_of(node)):
            above = (a for a in ancestors(node) if any("★" in s.text() for s in _neighbours(a)))
            card = next(above, None)
            is_short = len(text := text_of(card)) < 600 and not MONEY.search(text)
            if card and card.parent and is_short and not card.css_first("h1, h2"):
                cards[card.parent.mem_id][card.mem_id] = card
    return [card for row in cards.values() if len(row) > 1 for card in row.values()]


def _neighbours(node: LexborNode) -> list[LexborNode]:
    return [each for each in (sibling(node, "prev"), sibling(node, "next")) if each]


def _before(node: LexborNode) -> Iterator[LexborNode]:
    while earlier := sibling(node, "prev"):
        yield (node := earlier)


def _is_label(node: LexborNode) -> bool:
    text = text_of(node)
    return len(text.split()) < 4 and not re.search(r"[\d.?@]", text)


def name_cards(root: LexborNode) -> None:
    """In a grid of products, each name becomes the heading of its price."""
    for price in inside(root, "[class*=price i]"):
        amount = text_of(price)
        card = next((a for a in ancestors(price) if text_of(a) != amount), None)
        if (
            not card
            or not MONEY.fullmatch(amount)
            or (card.tag in ("p", "li", "tr") and not card.css_first("div"))
        ):
            continue
        names = [
            each for each in card.iter() if re.search(r"[^\W\d]", MONEY.sub("", text_of(each)))
        ]
        named = [each for each in names if re.search(r"\b(?:name|title)\b", names_of(each))]
        is_one = len(MONEY.findall(text_of(card))) == 1 and not card.css_first(", ".join(HEADINGS))
        is_one = is_one and not re.search(r"\bprices?\b", names_of(card))  # "From", beside it
        is_one = is_one and not re.match(r"(?i)from\b", text_of(card))
        if is_one and (name := next(iter(named or names), None)) and len(text_of(name)) < 100:
            replace(name, f"<h6>{escape(text_of(name))}</h6><p>{escape(amount)}</p>")
            remove([price])


def remove_menus(root: LexborNode) -> None:
    """Blocks that are nothing but links. A linked question or a priced card is no menu."""
    # A question that the page asks again further down is an entry in its table of contents.
    asked = [a for a in inside(root, "a[href*='#']") if text_of(a).endswith("?")]
    whole = text_of(root) if asked else ""
    entries = {a.mem_id for a in asked if whole.count(text_of(a)) > 1 and _is_listed(a)}
    for block in reversed(inside(root, _BLOCKS)):
        away = [a for a in block.css("a[href]") if a.mem_id in entries or _leads_away(a)]
        links = [line for a in away for line in _lines(a)]
        if not links or block.css_first("h1, table") or (block.tag == "td" and len(links) < 3):
            continue
        text = text_of(block)
        rest = len(re.findall(r"\w", text)) - len(re.findall(r"\w", "".join(links)))
        # One entry such as "Gifts under $20" does not make a menu a price list.
        amounts, places = len(MONEY.findall(text)), {a.attrs.get("href") for a in away}
        is_priced = amounts > len(MONEY.findall(" ".join(links))) or 2 * amounts >= len(places)
        if rest <= 0.15 * len(text) * (len(links) > 2) and not is_priced:
            remove([block] if len(links) > 1 or len(text.split()) < 6 else [])
    buttons = [
        a
        for a in inside(root, "a[class*=btn], a[class*=button]")
        if a.parent and a.parent.tag != "p"
    ]
    alone = (*buttons, *(each for each in root.iter() if each.tag == "a"))
    remove(a for a in alone if _leads_away(a) and not MONEY.search(text_of(a)))


def _is_listed(link: LexborNode) -> bool:
    """Among other links, with no answer of its own."""
    around = next((a for a in ancestors(link) if text_of(a) != text_of(link)), link)
    return sum(len(text_of(a)) for a in around.css("a[href]")) > 0.7 * len(text_of(around))


def _lines(link: LexborNode) -> list[str]:
    """One link may hold a whole menu."""
    if len(link.css("br")) < 3:
        return [text_of(link)]
    return link.text(separator="\n", strip=True).splitlines()


def remove_teasers(root: LexborNode) -> list[Teaser]:
    """Cards with a price that lead to another product's page."""
    cards: dict[str, list[tuple[LexborNode, frozenset[str]]]] = defaultdict(list)
    for link in inside(root, "a[href]"):
        href = link.attrs.get("href") or "#"
        if not _NO_PRODUCT.search(href) and _is_card_link(link) and (card := _card(link, root)):
            is_own = not _amounts(link) and _is_under_title(card)
            cards[href] += [] if is_own else [(card, _amounts(card))]
    teasers = []
    for href, same in cards.items():
        # An address that cards with different prices share is no product's.
        if len({amounts for _, amounts in same}) == 1 or len(same) < 3:
            priced = ((_card_name(card), amounts) for card, amounts in same if len(amounts) == 1)
            teasers += [Teaser(href, name, *amounts) for name, amounts in priced if name]
            remove(card for card, _ in same)
    return teasers


def _card_name(card: LexborNode) -> str:
    """Empty also if the amount may be the lowest of several, a discount or an instalment."""
    if re.search(rf"(?i)\b(?:from|over|under|save)\W*(?:{MONEY.pattern})", text_of(card)):
        return ""
    for node in card.traverse(include_text=True):
        money = node.is_text_node and MONEY.search(node.text())
        if money and node.parent:
            after = money.string[money.end() :].strip() or beside(node, "next")
            if re.search(r"[^\W\d]", after or beside(node.parent, "next")):
                return ""
    names = (
        text_of(each)
        for selector in ("h2, h3, h4, h5, h6", "[class*=name i], [class*=title i]", "a, p")
        for each in inside(card, selector)
    )
    worded = (name for name in names if re.search(r"[^\W\d]{2}", name) and len(name) < 100)
    return next((name for name in worded if not MONEY.search(name)), "")


def _is_under_title(card: LexborNode) -> bool:
    """The page's own price, beside a link to its brand or its shipping terms."""
    near = (card, *list(ancestors(card))[:1])
    follows = any(each.css_first("h1") for node in near for each in _before(node))
    in_grid = any(other.css_first("a") and _amounts(other) for other in _neighbours(card))
    return follows and not in_grid and not card.css_first(", ".join(HEADINGS))


def _amounts(node: LexborNode) -> frozenset[str]:
    """Markup without spaces runs a name into its price, as in "MugEUR 9"."""
    found = list(MONEY.finditer(text_of(node))) or MONEY.finditer(node.text(separator=" "))
    return frozenset(money[0] for money in found)


def _card(link: LexborNode, root: LexborNode) -> LexborNode | None:
    for card in (link, *ancestors(link)):
        text = text_of(card)
        if card.mem_id == root.mem_id or len(text) > 400 or card.css_first("h1"):
            return None
        if amounts := _amounts(card):
            if (
                len(amounts) > 2 or len(card.css("a[href]")) > 6
            ):  # a whole grid, with its "View all"
                return None
            item = next((a for a in ancestors(card) if a.tag in ("li", "article")), card)
            is_all = len(text_of(item)) < len(text) + 60 and not item.css_first("h1")
            return item if is_all else card
    return None


def _is_card_link(link: LexborNode) -> bool:
    """Not a link in a sentence or in a table."""
    if any(above.tag == "table" for above in ancestors(link)):
        return False
    around = text_of(link.parent)
    return bool(link.css_first("h2, h3, h4, p, div")) or not around.endswith(".")


def _leads_away(link: LexborNode) -> bool:
    href = link.attrs.get("href") or ""
    asks = text_of(link).endswith("?") and len(_lines(link)) == 1
    is_question = asks and (href.startswith("javascript") or "#" in href)
    is_contact = href.startswith(("mailto:", "tel:")) or re.search(r"[/.]maps\b|//g\.page/", href)
    return not (is_question or is_contact or "aria-expanded" in link.attrs)


def _is_title(heading: LexborNode) -> bool:
    """A logo is often a heading too."""
    link = heading.css_first("a[href]") or next(
        (a for a in ancestors(heading) if a.tag == "a"), None
    )
    within = [above for above in ancestors(heading) if above.tag != "body"]
    in_header = any(above.tag == "header" for above in within)
    in_menu = any(a.tag in ("nav", "dialog") or a.attrs.get("role") == "dialog" for a in within)
    return bool(text_of(heading)) and not (link and in_header) and not in_menu


def _is_outer(node: LexborNode, framed: bool) -> bool:
    """An article's own header or note is content."""
    if framed or any(above.tag in ("article", "section", "details") for above in ancestors(node)):
        return len(node.css("a[href]")) > 3
    return True


def _is_named(node: LexborNode, *, framed: bool) -> bool:
    if node.tag in (*HEADINGS, "p", "td", "tr", "table"):  # `<h2 id="social-media">` is an anchor
        return False
    for name in f"{node.id or ''} {node.attrs.get('class') or ''}".split():
        said = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
        if not _STATE.search(said) and (
            _NAMED.search(said) or (not framed and _OUTSIDE_MAIN.search(said))
        ):
            return not (name == node.id and node.tag == "section" and not node.css_first("a, form"))
    return False


def _prose(node: LexborNode) -> int:
    return sum(len(each.text()) for each in node.css("p"))


def _remove_section(heading: LexborNode) -> None:
    start = heading
    while start.parent and text_of(start.parent) == text_of(heading):
        start = start.parent
    ends = ", ".join(HEADINGS[: HEADINGS.index(heading.tag or "h6") + 1])
    section = [start]
    while (following := sibling(section[-1], "next")) and not (
        following.tag in HEADINGS and following.css_first(ends)
    ):
        section.append(following)
    if not any(each.css_first("h1") for each in section):
        remove(section)
