"""Which products the current promotions and recalls cover."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain

from kb.catalogue.names import Names, key
from kb.catalogue.prices import MONEY, amount_of
from kb.catalogue.products import Product, Variant
from kb.findings import Passage
from kb.money import from_minor, to_minor
from kb.reading.documents import Document
from kb.reading.quotable import sentences
from kb.search.words import occurs_in, terms, tokens
from kb.sentences import prose

_LONGEST_WHOLE = 1000
_EVERYTHING = re.compile(
    r"(?i)\b(?:everything|(?:site|store|shop)[ -]?wide|(?:all|every)(?: of)?(?: our)? "
    r"(?:product|item|order)s?|(?:whole|entire) (?:shop|store|range|site))\b"
)
_EXCEPT = re.compile(r"(?i)\b(?:except|excluding|excludes?|apart from|other than|but not)\b")
_SPARED = re.compile(
    r"(?i)(?:\bnot|n['’]t) (?:\w+ )?(?:affect|includ|appl|part of|cover|on sale|discount|recall)"
    r"|\bunaffected|\bexcluded|\bno other\b"
)
_DATELINE = re.compile(r"(?i)(?:\w+ )?(?:date|issued|posted|published|updated)(?: on)?:")
_WARNING = re.compile(r"(?i)\b(?:stop|do not|don['’]t|discontinue) (?:us|eat|drink|wear|rid|feed)")
_CODE = re.compile(
    r"\b[A-Z]{1,5}-?\d[A-Z\d-]{2,}\b"
    r"|(?i:(?:batch|lot|model)\w*(?: \w+)?[ :#.]+)(\d[\w-]{3,})"
)


@dataclass(frozen=True)
class Notice:
    """A promotion or a recall."""

    document: Document
    products: frozenset[Product]
    sentences: tuple[str, ...]
    prices: dict[Product, Decimal]
    unknown: tuple[str, ...]
    """Names in its settings that fit no product."""
    is_unclear: bool = False
    """Its text leaves open what is reduced, so it is quoted and changes no price."""

    @property
    def percent_off(self) -> Decimal | None:
        return None if self.is_unclear else self.document.settings.percent_off

    def price(self, product: Product, variant: Variant) -> int:
        if product in self.prices:
            # One sale price for several sizes can only mean the one at the lowest price.
            cheapest = variant.price == min(each.price for each in product.variants)
            sale = to_minor(self.prices[product], variant.currency)
            return min(sale, variant.price) if cheapest else variant.price
        percent = self.percent_off or Decimal(0)
        # The store's price may hold this very promotion already.
        usual = from_minor(variant.was or variant.price, variant.currency)
        return to_minor(usual * (100 - percent) / 100, variant.currency)

    def names(self, item_name: str, sku: str) -> bool:
        """Whether it covers an order's item that is not among its `products`."""
        names = [item_name, item_name.rpartition(" - ")[0]]
        if given := self.document.settings.products:
            return not ({*map(key, (*names, sku))} - {""}).isdisjoint(map(key, given))
        wanted = [name for name in (sku, *names) if len(key(name)) > 5]
        keys = set(map(key, wanted))
        return any(
            _spells(text, keys) or any(occurs_in(name, text) for name in wanted)
            for text in self._without_its_products
        )

    @cached_property
    def _without_its_products(self) -> list[str]:
        """What it says is affected, less the names that the catalogue has accounted for."""
        texts = [t for t in (self.document.title, *self.sentences) if not _SPARED.search(t)]
        # "Gravel Wheel" is not named by "Aero Gravel Wheel".
        for product in self.products:
            texts = [text.replace(product.name, ";") for text in texts]
        return texts

    def is_cited_in(self, text: str) -> bool:
        """The text has one of its batch codes, or a name in it that the catalogue lacks."""
        return _spells(text, self._citations)

    @cached_property
    def _citations(self) -> set[str]:
        codes = _CODE.finditer(" ".join((self.document.title, *self.sentences)))
        return {key(found[1] or found[0]) for found in codes} | set(map(key, self.unknown))

    def passage(self, about: str = "") -> Passage:
        """All of a short recall or unclear sale. Else its opening and the first to name or warn."""
        naming = [text for text in self.sentences if about and key(about) in key(text)]
        opening = [text for text in self.sentences if not _DATELINE.match(text)]
        warning = [text for text in self.sentences if _WARNING.search(text)]
        text = prose(opening) if self.is_unclear else " ".join(opening)
        if not (self.document.kind == "recall" or self.is_unclear) or len(text) > _LONGEST_WHOLE:
            text = " ".join(dict.fromkeys([*opening[:2], *naming[:1], *warning[:1]]))
        return Passage(self.document.path, self.document.title, text, 1.0)


def _spells(text: str, keys: Collection[str]) -> bool:
    """Whether some words in a row make up one of the keys, however they are spaced."""
    said = tokens(text)
    letters = "".join(said)
    wanted = {each for each in keys if each in letters}
    runs = ("".join(said[at : at + n]) for at in range(len(said)) for n in range(1, 9))
    return bool(wanted) and not wanted.isdisjoint(runs)


def read_notice(document: Document, products: Sequence[Product], names: Names) -> Notice:
    settings = document.settings
    said = tuple(text for section in document.sections for _, text in sentences(section))
    # People type a list without its brackets.
    listed = (
        part.strip()
        for name in settings.products
        for part in ([name] if names.called(name) else name.split(","))
    )
    meant = {name: _meant(name, products, names) for name in (*listed, *settings.prices) if name}
    prices = {p: price for name, price in settings.prices.items() for p in meant.get(name, ())}
    covered = {product for found in meant.values() for product in found}
    if not settings.products and (settings.percent_off or not settings.prices):
        headings = [section.headings[-1] for section in document.sections if section.headings]
        covered |= _named(document, [*headings, *said], products, names)
    unknown = tuple(name for name, found in meant.items() if not found)
    is_unclear = bool(settings.percent_off and not settings.products) and _is_unclear(
        document, products, names
    )
    if is_unclear:  # a list means the opposite under "Exclusions"
        said = tuple(
            text
            for at, section in enumerate(document.sections)
            for text in (
                *(f"{heading}:" for heading in section.headings[-1:] if at),
                *(text for _, text in sentences(section)),
            )
        )
    return Notice(document, frozenset(covered), said, prices, unknown, is_unclear)


def _is_unclear(document: Document, products: Sequence[Product], names: Names) -> bool:
    """Whether a sale's text may limit it in a way that only a reader could tell.

    That is if a later section names goods, or if beside "everything" it names goods or a sum.
    """
    kept = 1 - (document.settings.percent_off or Decimal(0)) / 100

    def may_limit(text: str) -> bool:
        """Not if it plainly spares goods, or is an example: "That makes the Oak Desk $80"."""
        sums = set(map(amount_of, re.findall(r"\d[\d.,]{0,12}\d|\d", text)))
        variants = (v for product in names.in_document(text) for v in product.variants)
        is_example = any(from_minor(v.price, v.currency) * kept in sums for v in variants)
        return not (is_example or _SPARED.search(text))

    opening, *later = [
        [_EXCEPT.split(text)[0] for _, text in sentences(section) if may_limit(text)]
        for section in document.sections
    ] or [[]]
    if any(map(names.in_question, chain(*later))):
        return True
    texts = [*opening, *chain(*later)]
    after = [t[found.end() :] for t in (document.title, *texts) if (found := _EVERYTHING.search(t))]
    if not after:
        return False
    of_goods = terms(" ".join(word for p in products for word in (p.name, *p.labels)))
    is_narrowed = not of_goods.isdisjoint(terms(" ".join(after)))  # "all products in the Oak range"
    return is_narrowed or any(names.in_question(text) or MONEY.search(text) for text in texts)


def _meant(name: str, products: Sequence[Product], names: Names) -> list[Product]:
    """By name or SKU, else by tag, type or vendor, else by part of a name."""
    return (
        names.called(name)
        or (list(products) if key(name) == "everything" else [])
        or [p for p in products if any(terms(label) == terms(name) for label in p.labels)]
        or [p for p in products if terms(name) and terms(name) <= terms(p.name)]
    )


def _named(
    document: Document, texts: Sequence[str], products: Sequence[Product], names: Names
) -> set[Product]:
    named: set[Product] = set()
    spared: set[Product] = set()
    for text in texts:
        covers, *rest = _EXCEPT.split(text, maxsplit=1)
        if not rest and _SPARED.search(text):
            covers, rest = "", [text]
        named.update(names.in_document(covers))
        spared.update(p for part in rest for m in names.in_question(part) for p in m.products)
        if document.kind == "promotion" and _EVERYTHING.search(covers):
            named.update(products if document.settings.percent_off else ())
    if not named:  # "all beanies", "our serum"
        affected = (text for text in texts if not _SPARED.search(text))
        kinds = (m for text in affected for m in names.in_question(text) if m.by_kind)
        named = {product for mention in kinds for product in mention.products}
    # "Other batches of X are not affected" must not lift X's recall.
    return named - spared if document.kind == "promotion" else named
