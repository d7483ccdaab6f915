"""What the catalogue knows of a product today, in sentences."""

import re
from collections import Counter
from collections.abc import Sequence

from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.catalogue.catalogue import Catalogue, Priced
from kb.catalogue.prices import MONEY
from kb.catalogue.products import Product
from kb.findings import Passage

_DESCRIPTION = 200
_MOST_LISTED = 30


def card(snapshot: Snapshot, product: Product, *, described: bool = False) -> Passage:
    offers = snapshot.catalogue.offers(product)
    stock = facts.stock(product, offers)
    options = (
        ""
        if stock or len(offers) < 2
        else facts.options(product, [offer.variant.label for offer in offers])
    )
    about = description(snapshot, product) if described or not offers else ""
    parts = (price(snapshot.catalogue, product, offers), stock, options, about)
    return Passage(product.source, product.name, " ".join(filter(None, parts)), 1.0)


def price(catalogue: Catalogue, product: Product, offers: Sequence[Priced]) -> str:
    # A promotion that only words describe is quoted: its terms cannot be computed.
    worded = (
        facts.promotion(each, product.name).text
        for each in catalogue.promotions
        if product in each.products and not (each.prices or each.document.settings.percent_off)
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
            return facts.prose(kept)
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
