"""What a page says of itself for search engines: JSON-LD, microdata and Open Graph."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from html import unescape
from typing import Any

from babel.numbers import is_currency
from selectolax.lexbor import LexborHTMLParser, LexborNode

from kb import tables
from kb.money import format_money, to_minor
from kb.reading.listed import ListedProduct, ListedVariant
from kb.reading.nodes import ancestors, inside, text_of

Thing = dict[str, Any]
_IN_STOCK = {"instock": True, "limitedavailability": True, "onlineonly": True}
_IN_STOCK |= {"outofstock": False, "soldout": False, "discontinued": False, "oos": False}


class StructuredData:
    """Reads the page at once, so the page may be cut down afterwards."""

    def __init__(self, page: LexborHTMLParser, source: str) -> None:
        self._source = source
        self._tab = text_of(page.css_first("title"))
        self._things = [*_json_ld(page), *_microdata(page)]
        self._by_id = {str(t["@id"]): t for t in self._things if "@id" in t}
        self._variations = _json(_attribute(page, "data-product_variations"))
        self.meta = {
            (tag.attrs.get("property") or tag.attrs.get("name") or "").lower(): words(
                tag.attrs.get("content")
            )
            for tag in reversed(page.css("meta[content]"))
        }

    def of_type(self, *types: str) -> list[Thing]:
        return [thing for thing in self._things if not _types(thing).isdisjoint(types)]

    def shop_name(self) -> str:
        things = self.of_type("OnlineStore", "Store", "Organization", "WebSite")
        names = (self.meta.get("og:site_name"), *(words(thing.get("name")) for thing in things))
        return next(filter(None, names), "")

    def title(self) -> str:
        return _uncut(self.meta.get("og:title", ""), [self._tab]) or self._tab

    def tab_name(self) -> str:
        """A home page's title is the shop's name, before a slogan or after "Home"."""
        parts = re.split(r"\s[|–—·•»-]\s|: ", self._tab)
        return next((part for part in parts if part.casefold() not in ("home", "welcome")), "")

    def questions(self) -> list[tuple[str, str]]:
        """Each question of an FAQPage, with its answer as HTML."""
        asked = (self._each(page.get("mainEntity")) for page in self.of_type("FAQPage", "QAPage"))
        pairs = (
            (words(question.get("name")), str(answer.get("text") or ""))
            for questions in asked
            for question in questions
            for answer in self._each(question.get("acceptedAnswer"))
        )
        return [(q, a if "<" in a else unescape(a)) for q, a in pairs if q and a]

    def product(self, headings: list[str]) -> tuple[str, str, ListedProduct] | None:
        """The name, description and offers of the product that the page is about."""
        things = self.of_type("ProductGroup", "Product")
        # A review widget declares the whole shop as a product without offers, on every page.
        things = [
            t
            for t in things
            if t.keys() & {"offers", "hasVariant"} or words(t.get("name")) in headings
        ]
        named = [t for t in things if _is_among(words(t.get("name")), headings)]
        is_product = self.meta.get("og:type") in ("product", "og:product", "product.item")
        if not named and (is_product or not headings):
            named = things[:1]
        named.sort(key=lambda thing: words(thing.get("name")) not in headings)
        named = [t for t in named if words(t.get("name")) == words(named[0].get("name"))]
        if not (named or is_product or self._open_graph() or self._variations):
            return None
        facts = {key: value for thing in reversed(named) for key, value in thing.items() if value}
        name = _uncut(words(facts.get("name")), headings)
        offered = (found for thing in named if (found := list(self._variants(thing, name))))
        variants = self._woo_variants(facts) or next(offered, []) or self._open_graph()
        variants = self._shopify_variants(variants[0]) if len(variants) == 1 else variants
        product = ListedProduct(
            variants=tuple(variants),
            wording="" if self._variations else self._range(facts, variants),
            vendor=words(facts.get("brand")),
            type=words(facts.get("category")).rpartition(">")[2].strip(),
        )
        # Some themes escape the description twice.
        return name, str(facts.get("description") or "").replace("\\n", "\n"), product

    def _each(self, value: object) -> list[Thing]:
        things = (each for each in _as_list(value) if isinstance(each, dict))
        return [self._by_id.get(str(each.get("@id")), {}) | each for each in things]

    def _variants(self, thing: Thing, name: str) -> Iterator[ListedVariant]:
        members = self._each(thing.get("hasVariant"))
        for member in members or [thing]:
            for outer in self._each(member.get("offers")):
                offers = self._each(outer.get("offers")) or [outer]
                for offer in offers:
                    options = " / ".join(
                        filter(None, (words(member.get(k)) for k in ("color", "size")))
                    )
                    label = words(offer.get("name")) or words(offer.get("itemOffered"))
                    label = label or (words(member.get("name")) if members else "")
                    label = label.removeprefix(name).strip(" -–—/,:()") or (
                        options if members else ""
                    )
                    terms = {"sku": member.get("sku")} | outer | self._specified(offer) | offer
                    yield from listed_variant(
                        label or self._shopify_label(words(offer.get("url"))),
                        terms.get("price") or terms.get("lowPrice"),
                        words(terms.get("priceCurrency")),
                        words(terms.get("sku")),
                        _stock(terms.get("availability")),
                    )

    def _specified(self, offer: Thing) -> Thing:
        """Not the price before a sale, a member's, or that of 100 g."""
        stated = self._each(offer.get("priceSpecification"))
        usual = [s for s in stated if not s.keys() & {"priceType", "validForMemberTier"}]
        return min(usual, key=lambda each: "referenceQuantity" in each, default={})

    def _range(self, thing: Thing, variants: list[ListedVariant]) -> str:
        for offer in self._each(thing.get("offers")) if len(variants) == 1 else ():
            low, high = variants[0].price, _amount(offer.get("highPrice"))
            is_open = "lowPrice" in offer and not (high or offer.keys() & {"price", "offers"})
            if is_open or (high and high > low):
                return price_range(low, high, variants[0].currency)
        return ""

    def _shopify_label(self, url: str) -> str:
        """Shopify's offers have only a variant's number. The theme's own data has its name."""
        number = re.search(r"variant=(\d+)", url)
        for found in re.finditer(rf'\{{\s*"id":\s*{number[1]}\b', self._source) if number else ():
            with suppress(ValueError):
                data = json.JSONDecoder().raw_decode(self._source[found.start() :][:20_000])[0]
                if label := words(data.get("public_title") or data.get("title")):
                    return label
        return ""

    def _shopify_variants(self, offer: ListedVariant) -> list[ListedVariant]:
        """Many themes declare only one price. Shopify's own script has each variant's, in cents."""
        found = re.search(r'var meta = (\{"product":.*);', self._source)
        meta = _json(found[1]) if found else None
        variants = [
            variant
            for product in self._each(meta and meta.get("product"))
            for each in self._each(product.get("variants"))
            if isinstance(cents := each.get("price"), int)
            for variant in listed_variant(
                words(each.get("public_title")),
                Decimal(cents) / 100,
                offer.currency,
                words(each.get("sku")),
                # A theme declares a variant that is in stock, if there is one.
                False if offer.in_stock is False else None,
            )
        ]
        return variants if {offer.price} < {each.price for each in variants} else [offer]

    def _woo_variants(self, thing: Thing) -> list[ListedVariant]:
        """WooCommerce's offer is a range. Its order form has each variation."""
        offers = self._each(thing.get("offers"))
        currency = next((words((self._specified(o) | o).get("priceCurrency")) for o in offers), "")
        return [
            variant
            for each in self._each(self._variations)
            for options in self._each(each.get("attributes"))
            for variant in listed_variant(
                " / ".join(filter(None, map(words, options.values()))),
                each.get("display_price"),
                currency,
                words(each.get("sku")),
                bool(each.get("is_in_stock")),
            )
        ]

    def _open_graph(self) -> list[ListedVariant]:
        def said(*keys: str) -> str:
            values = (self.meta.get(f"{kind}:{key}") for key in keys for kind in ("product", "og"))
            return next(filter(None, values), "")

        price, currency = said("sale_price:amount", "price:amount"), said("price:currency")
        return listed_variant("", price, currency, "", _stock(said("availability")))


def listed_variant(
    name: str, price: object, currency: str, sku: str, in_stock: bool | None, was: object = None
) -> list[ListedVariant]:
    """Empty if the price is doubtful."""
    if not (amount := _amount(price)) or (currency and not is_currency(currency.upper())):
        return []
    before = _amount(was)
    return [
        ListedVariant(
            name="" if name.casefold() == "default title" else name,
            price=amount,
            was=before if before and before > amount else None,
            currency=currency.upper(),
            sku=sku,
            in_stock=in_stock,
        )
    ]


def price_range(low: Decimal, high: Decimal | None, currency: str) -> str:
    ends = (
        format_money(to_minor(amount, currency), currency) if currency else str(amount)
        for amount in filter(None, (low, high))
    )
    return f"From {' to '.join(ends)}."


def words(value: object) -> str:
    """A property as plain text, also where it is a thing with a name or a list of them."""
    first = next(iter(_as_list(value)), None)
    first = first.get("name") if isinstance(first, dict) else first
    return "" if first is None else " ".join(unescape(unescape(str(first))).split())


def _amount(value: object) -> Decimal | None:
    text = str(value) if isinstance(value, int | float | Decimal) else words(value)
    try:
        # "1,299" is 1299 in a price. "1.299" is that too in some shops, so it stays in doubt.
        amount = tables.parse_number(text, "." if "," in text else None)
    except tables.TableError:
        return None
    cents = amount + Decimal("0.00")  # written as 35.00, not 35.0
    return cents if 0 < amount < 10**12 else None


def _stock(value: object) -> bool | None:
    return _IN_STOCK.get(re.sub(r"[\W_]", "", words(value).rpartition("/")[2].lower()))


def _uncut(name: str, shown: list[str]) -> str:
    """An inch mark that a theme did not escape ends the attribute that holds a name."""
    return next((each for each in shown if name and each.startswith(f'{name}"')), name)


def _is_among(name: str, headings: list[str]) -> bool:
    name = name.casefold()
    # "Shipping" is not the page of "Shipping Protection", but "Mug" is that of "Mug | Fernhill".
    said = [each.casefold() for each in headings]
    starts = re.split(r" [|–—-] ", name)[0]
    return bool(name) and any(starts in h or (" " in h and h in name) for h in said)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _types(thing: Thing) -> set[str]:
    return {str(each).rpartition("/")[2] for each in _as_list(thing.get("@type"))}


def _attribute(page: LexborHTMLParser, name: str) -> str:
    node = page.css_first(f"[{name}]")
    return (node.attrs.get(name) or "") if node else ""


def _json(text: str) -> Any:
    try:
        return json.loads(text.strip().removesuffix(";"), strict=False)
    except (ValueError, RecursionError):
        return None


def _json_ld(page: LexborHTMLParser) -> Iterator[Thing]:
    pending = [_json(script.text()) for script in page.css("script[type*='ld+json']")]
    for each in pending:
        if isinstance(each, list):
            pending += each
        elif isinstance(each, dict):
            pending += [each.get("@graph"), each.get("mainEntity")]
            yield each


def _microdata(page: LexborHTMLParser) -> Iterator[Thing]:
    scopes = page.css("[itemscope]")
    things: dict[int, Thing] = {s.mem_id: {"@type": s.attrs.get("itemtype")} for s in scopes}
    for node in inside(page.root, "[itemprop]") if page.root and scopes else ():
        if owner := next((things[a.mem_id] for a in ancestors(node) if a.mem_id in things), None):
            for name in (node.attrs.get("itemprop") or "").split():
                value = things.get(node.mem_id) or _value(node, name)
                owner[name] = [*_as_list(owner[name]), value] if name in owner else value
    for scope in scopes:
        if scope.attrs.get("itemprop") in (None, "mainEntity"):
            yield things[scope.mem_id]


def _value(node: LexborNode, name: str) -> str:
    stated = node.attrs.get("content") or (node.attrs.get("href") if name != "name" else None)
    if stated or name in ("text", "description"):
        return stated or node.inner_html or ""
    # "$49<sup>95</sup>" is not 4995; the page's text is read for such a price.
    return "" if name == "price" and inside(node, "sup") else text_of(node)
