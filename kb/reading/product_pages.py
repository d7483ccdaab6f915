"""A product page's price and description, apart from the controls for buying it."""

import re
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from html import escape
from itertools import takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kb.catalogue.prices import MONEY, amount_of, currency_of
from kb.reading.listed import ListedProduct, ListedVariant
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

_PRICES = "[class*=price i], [id*=price i], [itemprop=price]"
_BUYING = re.compile(
    r"\b(?:price|badges?|onsale|quantity|qty|variants?|variations?|gallery|media|slider|rating|"
    r"stars?|pickup|stock|inventory|installments?|payment|tax|buy buttons|view details)\b"
)
_CONTROL = re.compile(
    r"(?i)\W*(?:add to \w+|buy (?:it )?now|quantity|share|(?:show|read|view) (?:more|less)"
    r"|(?:select|choose) (?:an? |your )?\w+)\W*"
)
_SOLD_OUT = re.compile(r"(?i)(?:currently )?(?:sold out|out of stock)\W*")
_IN_STOCK = re.compile(r"(?i)(?:\d+ )?in stock\W*")
_ORDERING = r"add to (?:cart|bag|basket)|buy (?:it )?now|order (?:now|(?:on|via) \w+)"
_ORDER = re.compile(rf"(?i)\W*(?:{_ORDERING})\b")
_PROSE = ("p", "li", "td", "th", "dd", "dt", "summary", "button", *HEADINGS)
_ONLY_AMOUNTS = re.compile(
    rf"(?i)(?:{_ORDERING}|regular|sale|price|now|from|only|each|sold out|in stock|[\W_])*"
)
_FRAME = (
    ":is(header, nav, footer):not(main *, article *), "
    ":is([class*=header i], [class*=nav i], [class*=footer i]):not(body, html, :has(h1), main *)"
)
_SAVING = re.compile(r"\b(?:badge|save|savings?)\b")
_LINES = ("p", "div", "span", "strong", "b", "button", *HEADINGS[1:])


def product_of(
    root: LexborNode,
    heading: LexborNode | None,
    stated: ListedProduct | None,
    struck: Collection[Decimal],
    *,
    can_order: bool = False,
) -> ListedProduct | None:
    """None if the page is no product's, or if its prices are for its sentences to tell."""
    tags = _price_tags(root, heading)
    if not tags and heading and (can_order or (stated and not stated.variants)):
        tags = _bare_amounts(root, heading)
    for tag in tags:
        _remove_savings(tag)
    shown = amounts_in(tags)
    is_bare = all(map(_is_bare, tags))
    if stated and stated.variants:
        prices, anywhere = {each.price for each in stated.variants}, amounts_in([root])
        # Some themes declare cents as if they were dollars, or the price before a sale.
        in_cents = prices.isdisjoint(shown) and any(price / 100 in shown for price in prices)
        if not in_cents and not prices.isdisjoint(anywhere):
            return stated
        unpriced = stated.model_copy(update={"variants": (), "wording": ""})
        if in_cents or (not shown and any(price / 100 in anywhere for price in prices)):
            return unpriced
        if shown and prices <= {*struck}:
            return product_of(root, heading, unpriced, ()) or unpriced
        # Either may be out of date, or without tax. A range has prices that it does not name.
        in_range = stated.wording and all(amount > min(prices) for amount in shown)
        return unpriced if is_bare and any(shown) and not in_range else stated
    if set(shown) == {0}:  # a script fills it in
        return stated or (ListedProduct(variants=()) if heading else None)
    if not shown or not is_bare or (len(shown) > 1 and len(tags) > 1):
        return stated if not MONEY.search(text_of(root)) else None
    if not (stated or heading):
        return None
    product = stated or ListedProduct(variants=())
    low = min(shown)
    if len(shown) == 2 and _is_sale(tags[0]):
        shown = {low: shown[low]}
    if not low or (
        len(shown) > 1 and not re.search(r"\d\D{0,4} ?[–—-] ?\D{0,4}\d", text_of(tags[0]))
    ):
        return product
    in_stock = _in_stock(root, heading, can_order)
    variant = ListedVariant(price=low, currency=_currency(shown[low]), in_stock=in_stock)
    is_least = len(shown) > 1 or "from" in text_of(tags[0]).casefold()
    upto = f" to {shown[max(shown)][0]}" * (len(shown) > 1)
    wording = f"From {shown[low][0]}{upto}." * is_least
    return product.model_copy(update={"variants": (variant,), "wording": wording})


def has_order_button(page: LexborHTMLParser) -> bool:
    """One, or also a second that follows the scrolling. A list of products has more."""
    buttons = _order_buttons(page.body) if page.body else []
    frames = page.css(_FRAME) if buttons else []
    return 0 < sum(not any(_holds(frame, each) for frame in frames) for each in buttons[:9]) < 3


def _order_buttons(node: LexborNode) -> list[LexborNode]:
    buttons = node.css("button, a, input[type=submit]")
    return [b for b in buttons if _ORDER.match(text_of(b) or b.attrs.get("value") or "")]


def _remove_savings(tag: LexborNode) -> None:
    """A badge beside a price says how much is taken off."""
    badges = (each for each in inside(tag, "[class]") if _SAVING.search(names_of(each)))
    remove([each for each in badges if set() < {*amounts_in([each])} < {*amounts_in([tag])}])


def _is_sale(tag: LexborNode) -> bool:
    """Its style sheet, which strikes out the higher amount, may be on another host."""
    parts = [each for each in inside(tag, "*") if len(MONEY.findall(text_of(each))) == 1]
    is_range = re.search(r"[–—-]", text_of(tag))
    return not is_range and any(re.search(r"\bsale\b", names_of(each)) for each in parts)


def _currency(money: re.Match[str]) -> str:
    """A bare "$" or "kr" is left for the shop's currency to settle."""
    meant = {currency_of(money, usual) for usual in ("USD", "CAD", "NOK", "CNY", "PKR")}
    return meant.pop() if len(meant) == 1 else ""


class OrderChoices:
    """Older Shopify themes declare no product, but their order form lists "Large - $12.00"."""

    def __init__(self, page: LexborHTMLParser) -> None:
        """Reads the page at once, so the page may be cut down afterwards."""
        self._variants: list[ListedVariant] = []
        self._place: LexborNode | None = None
        forms = page.css("form[action*='/cart/add']")
        if len(forms) != 1:  # a list of products
            return
        for option in forms[0].css("select[name=id] option"):
            name, _, price = text_of(option).rpartition(" - ")
            money = MONEY.fullmatch(price)
            if money and (amount := amount_of(money["amount"] or money["number"])):
                in_stock = False if "disabled" in option.attrs else None
                self._variants.append(
                    ListedVariant(
                        name=name, price=amount, currency=_currency(money), in_stock=in_stock
                    )
                )
        if self._variants:
            forms[0].insert_before(page.create_node("span"))
            self._place = sibling(forms[0], "prev")

    def product(self, root: LexborNode, heading: LexborNode | None) -> ListedProduct | None:
        """None if the form is under another heading, as that of a featured product is."""
        if not (self._place and heading):
            return None
        if all(node.mem_id != self._place.mem_id for node in _under(root, heading)):
            return None
        alone = [each.model_copy(update={"name": ""}) for each in self._variants]
        return ListedProduct(variants=tuple(alone if len(alone) == 1 else self._variants))


def amounts_in(nodes: Iterable[LexborNode]) -> dict[Decimal, re.Match[str]]:
    return {
        amount: money
        for node in nodes
        for money in MONEY.finditer(text_of(node))
        if (amount := amount_of(money["amount"] or money["number"])) is not None
    }


def _price_tags(root: LexborNode, heading: LexborNode | None) -> list[LexborNode]:
    tags: list[LexborNode] = []
    prices = {each.mem_id for each in root.css(_PRICES)}
    for node in _under(root, heading):
        if node.mem_id in prices and MONEY.search(text_of(node)):
            tag = _with_label(node)
            within = {above.mem_id for above in (tag, *ancestors(tag))}
            if len(text_of(node)) < 120 and within.isdisjoint(each.mem_id for each in tags):
                tags.append(tag)
    if not heading or not tags or not _holds(first := _around(tags[0]), heading):
        return tags
    # Beside the title stands its price. Boxes with words of their own offer bundles and extras.
    return [tag for tag in tags if _holds(_around(tag), first) or _is_bare(_around(tag))]


def _bare_amounts(root: LexborNode, heading: LexborNode) -> list[LexborNode]:
    """Utility classes and site builders give a price no name. It may be on the order button."""
    lines = (each for each in _under(root, heading) if each.tag in _LINES and _is_bare(each))
    return [each for each in lines if _is_bare(_with_label(each)) and _is_own(each, heading)]


def _is_own(amount: LexborNode, heading: LexborNode) -> bool:
    """Not a surcharge, nor the amount of "You save" or of another box's offer."""
    whole = [amount, *takewhile(_is_bare, ancestors(amount))][-1]
    line = f"{beside(whole, 'prev')} {beside(whole, 'next')}"
    if re.match(r"[+−-]", text_of(whole)) or not _ONLY_AMOUNTS.fullmatch(MONEY.sub("", line)):
        return False
    around = _around(amount)
    return _holds(around, heading) or amount.tag == "button" or bool(_order_buttons(around))


def _is_bare(node: LexborNode) -> bool:
    text = text_of(node)
    return bool(MONEY.search(text) and _ONLY_AMOUNTS.fullmatch(MONEY.sub("", text)))


def _around(tag: LexborNode) -> LexborNode:
    """The nearest element that says more than prices."""
    return next((above for above in ancestors(tag) if not _is_bare(above)), tag)


def _holds(node: LexborNode, other: LexborNode) -> bool:
    return any(each.mem_id == node.mem_id for each in (other, *ancestors(other)))


def _under(root: LexborNode, heading: LexborNode | None) -> Iterator[LexborNode]:
    """What stands under the page's title, before any other heading. A price is no heading."""
    prices = {each.mem_id for each in root.css(_PRICES)}
    started = heading is None
    for node in root.traverse():
        if heading and node.mem_id == heading.mem_id:
            started = True
        elif started:
            text = text_of(node) if node.tag in HEADINGS else ""
            if text and not (_is_bare(node) or (node.mem_id in prices and MONEY.search(text))):
                return
            yield node


def _with_label(price: LexborNode) -> LexborNode:
    """In "Large: $12", the words around the price matter."""
    if price.tag in ("div", "p"):
        return price
    return next((a for a in list(ancestors(price))[:2] if a.tag in ("p", "li", "tr")), price)


def _in_stock(root: LexborNode, heading: LexborNode | None, can_order: bool) -> bool | None:
    above = takewhile(lambda each: heading and each.mem_id != heading.mem_id, root.traverse())
    # Where nothing can be ordered, a button further down stands in the order button's place.
    buttons = [] if can_order or _order_buttons(root) else root.css("button")
    nodes = (*above, *_under(root, heading), *buttons)
    said = [text_of(each) for each in nodes if each.tag in _LINES]
    gone, there = (any(map(sign.fullmatch, said)) for sign in (_SOLD_OUT, _IN_STOCK))
    return None if gone == there else there


def remove_buying_parts(root: LexborNode) -> None:
    """Prices and stock are the catalogue's to tell, and pickers and counters say nothing."""
    remove(inside(root, "fieldset, label"))
    for node in inside(root, "[class], p, h2, h3, h4"):
        text = text_of(node)
        is_stock = len(text) < 60 and _SOLD_OUT.search(text)
        is_control = _BUYING.search(names_of(node)) and len(text) < 120 and not text.endswith(".")
        is_control = is_control or bool(_CONTROL.fullmatch(text))
        is_part = _is_bare(node) or is_control or is_stock
        if is_part and not node.css_first("h1, td") and not _is_in_sentence(node):
            remove([node])
    _remove_scraps(root)


def _is_in_sentence(node: LexborNode) -> bool:
    """Themes mark up the amount in "Free shipping over $50" as they do a price."""
    line = _around(node)
    words = line.text(deep=False).split()
    return node.tag in ("span", "bdi") and _is_bare(node) and len(words) > 2


def _remove_scraps(node: LexborNode) -> None:
    """Loose words outside any paragraph are labels of controls, unless two make a fact."""
    pending = [node]
    for parent in pending:
        for child in list(parent.iter()):
            text = text_of(child)
            if child.tag in _PROSE or child.tag == "table":
                continue
            parts = [said for part in child.iter() if (said := text_of(part))]
            if child.css_first(", ".join(_PROSE)):
                pending.append(child)
            elif 0 < len(text) <= len(" ".join(map(text_of, inside(child, "a")))):
                remove([child])  # a row of links
            elif len(parts) == 2 and _is_fact(*parts) and len(text) <= len("".join(parts)) + 1:
                replace(child, escape(f"{parts[0].rstrip(':')}: {parts[1]}"))
            elif len(parts) > 1 and child.tag == "div" and len(text) <= len(" ".join(parts)):
                pending.append(child)
            elif (
                child.tag == "div" and len(text.split()) < 5 and not re.search(r": |[a-z]\.$", text)
            ):
                remove([child])


def _is_fact(name: str, value: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d][^\d.:]{2,25}:?", name)) and len(value) < 80 and name != value
