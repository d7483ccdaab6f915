"""What a model is shown: a card of each product's prices and stock today, and whole sections."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.catalogue.catalogue import MOST_CHOICES, Catalogue, Priced
from kb.catalogue.prices import MONEY
from kb.catalogue.products import Product
from kb.findings import Passage
from kb.search.chunks import Chunk
from kb.sentences import prose

_ROOM, _ROOM_IF_FOUND = 4000, 2500
"""In characters. When the best section is likely right, those far behind it add nothing."""

_DESCRIPTION = 200
_MOST_LISTED = 30


def passage_of(snapshot: Snapshot, chunk: Chunk, odds: float) -> Passage:
    text = prose(chunk.sentences)
    if snapshot.catalogue.promotions and chunk.document.kind != "promotion":
        text = at_todays_prices(snapshot.catalogue, snapshot.about(chunk, text), text)
    return Passage(chunk.document.path, chunk.title, text, round(1 / (1 + math.exp(-odds)), 4))


def cards_of(snapshot: Snapshot, products: Sequence[Product]) -> list[Passage]:
    priced = [product for product in dict.fromkeys(products) if product.variants]
    return [card(snapshot, product) for product in priced[:MOST_CHOICES]]


def filled(first: Iterable[Passage], sections: Iterable[Passage]) -> tuple[Passage, ...]:
    """All of `first`, then the best section, and more while there is room. None is cut."""
    shown, sections = list(dict.fromkeys(first)), list(sections)
    room = _ROOM_IF_FOUND if sections and sections[0].score >= 0.5 else _ROOM
    fixed, room = len(shown), room - sum(len(each.title + each.text) for each in shown)
    for passage in sections:
        size = len(passage.title + passage.text)
        if size > room and len(shown) > fixed:
            break
        if all((passage.source, passage.text) != (each.source, each.text) for each in shown):
            shown.append(passage)
            room -= size
    return _ranked(shown)


def card(snapshot: Snapshot, product: Product, *, described: bool = False) -> Passage:
    offers = snapshot.catalogue.offers(product)
    stock = facts.stock(product, offers)
    options = (
        ""
        if stock or len(offers) < 2
        else facts.options(product, [offer.variant.label for offer in offers])
    )
    about = description(snapshot, product) if described or not offers else ""
    parts = (price_of(snapshot.catalogue, product, offers), stock, options, about)
    return Passage(product.source, product.name, " ".join(filter(None, parts)), 1.0)


def price_of(catalogue: Catalogue, product: Product, offers: Sequence[Priced]) -> str:
    # A promotion that only words describe is quoted: its terms cannot be computed.
    worded = (
        facts.promotion(each, product.name).text
        for each in catalogue.promotions
        if product in each.products and not (each.prices or each.percent_off)
    )
    return " ".join((facts.price(product, offers), *worded)) if offers else ""


def description(snapshot: Snapshot, product: Product) -> str:
    """Its first few sentences, without labels and without prices, which a sale would outdate."""
    for chunk in snapshot.describing(product):
        kept: list[str] = []
        for text in chunk.sentences:
            if kept and sum(map(len, kept)) + len(text) > _DESCRIPTION:
                break
            if not ((product.variants and MONEY.search(text)) or re.match(r"[\w ]{1,20}: ", text)):
                kept.append(text)
        if kept:
            return prose(kept)
    return ""


def at_todays_prices(catalogue: Catalogue, products: Sequence[Product], text: str) -> str:
    """A page's price is not today's during a sale, so the sale comes first."""
    reduced = catalogue.on_sale(products) if MONEY.search(text) else []
    return " ".join((*(facts.price(p, catalogue.offers(p)) for p in reduced), text))


def range_of(catalogue: Catalogue) -> tuple[Passage, ...]:
    """A small range by name, and a large one by type."""
    products = catalogue.goods
    if not products:
        return ()
    types = Counter(each.listings[0].type or "Other" for each in products)
    if len(products) > _MOST_LISTED and len(types) > 1:
        listed = [f"{name} ({count})" for name, count in types.most_common(_MOST_LISTED)]
    else:
        listed = [facts.brief(each, catalogue.offers(each)) for each in products[:_MOST_LISTED]]
    title = f"The range: {len(products)} in all"
    return (Passage(products[0].source, title, f"{facts.listed(listed)}.", 1.0),)


def _ranked(passages: Sequence[Passage]) -> tuple[Passage, ...]:
    """Facts and search hits are scored apart, so none may score above one that is put before it."""
    scores = accumulate((passage.score for passage in passages), min)
    return tuple(replace(p, score=score) for p, score in zip(passages, scores, strict=True))
