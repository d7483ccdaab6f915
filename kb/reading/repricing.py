"""A document with today's prices: the store's own where it is connected, and no lapsed sale."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from kb.catalogue.prices import MONEY, price_of
from kb.catalogue.products import Listing, Variant
from kb.reading.documents import Document
from kb.reading.outline import OutlineLine
from kb.reading.quotable import split

_STOCK = re.compile(r"(?i)\b(?:sold out|(?:in|out of) stock)\b")


class StorePrices:
    """The variants that the store sells now, by a product's handle, name or SKU."""

    def __init__(self, listings: Iterable[Listing] = ()) -> None:
        self._by_key: dict[tuple[str, str], list[Listing]] = {}
        for listing in listings:
            for key in _keys(listing):
                self._by_key.setdefault(key, []).append(listing)

    def variants(self, listing: Listing) -> tuple[Variant, ...] | None:
        for kind, value in _keys(listing) if self._by_key else ():
            if len(found := self._by_key.get((kind, value), [])) == 1:
                own = {sku for name, sku in _keys(listing) if name == "sku"}
                # A document may list one size as a product of its own.
                return tuple(
                    v for v in found[0].variants if kind != "sku" or v.sku.casefold() in own
                )
        return None


def _keys(listing: Listing) -> list[tuple[str, str]]:
    skus = [("sku", sku) for sku in (listing.sku, *(each.sku for each in listing.variants))]
    keys = [("handle", listing.handle), ("name", listing.name), *skus]
    return list(dict.fromkeys((kind, value.casefold()) for kind, value in keys if value))


def repriced(document: Document, today: date, store: StorePrices) -> Document:
    """The same object if nothing in it changes."""
    listings = tuple(_current(each, today, store) for each in document.listings)
    changed = [
        (old, new) for old, new in zip(document.listings, listings, strict=True) if old != new
    ]
    if not changed:
        return document
    text = document.text
    for old, new in changed:
        text = text.replace(f"# {old.name}\n\n{old.summary()}", f"# {new.name}\n\n{new.summary()}")
    stale = {old.name: (old, new) for old, new in changed}
    sections = []
    for section in document.sections:
        owners = [stale[h] for h in (document.title, *section.headings) if h in stale]
        lines = tuple(filter(None, (_without(line, owners, changed) for line in section.lines)))
        sections.append(replace(section, lines=lines))
    version = hashlib.sha256(f"{document.version}{listings}".encode()).hexdigest()[:16]
    return replace(
        document, text=text, version=version, sections=tuple(sections), listings=listings
    )


def _current(listing: Listing, today: date, store: StorePrices) -> Listing:
    if variants := store.variants(listing):
        return replace(listing, variants=variants, wording="", sold_out=False, presumed=False)
    if not any(variant.sale_days for variant in listing.variants):
        return listing
    return replace(listing, variants=tuple(_on(today, each) for each in listing.variants))


def _on(day: date, variant: Variant) -> Variant:
    first, last = variant.sale_days or (day, day)
    return variant if first <= day <= last else replace(variant, price=variant.was, was=0)


def _without(
    line: OutlineLine, owners: list[tuple[Listing, Listing]], changed: list[tuple[Listing, Listing]]
) -> OutlineLine | None:
    """A sentence that gives a product's former price or stock must not be quoted."""
    if not (MONEY.search(line.text) or _STOCK.search(line.text)):
        return line
    about = owners + [pair for pair in changed if pair[0].name in line.text]
    gone = {v.price for old, _ in about for v in old.variants} - {
        v.price for _, new in about for v in new.variants
    }
    currency = next((v.currency for old, _ in about for v in old.variants), "USD")

    def is_stale(sentence: str) -> bool:
        prices = (price_of(money, currency) for money in MONEY.finditer(sentence))
        return any(p and p[0] in gone for p in prices) or bool(about and _STOCK.search(sentence))

    sentences = [line.text] if line.cells else split(line.text)
    kept = " ".join(each for each in sentences if not is_stale(each))
    return replace(line, text=kept) if kept else None
