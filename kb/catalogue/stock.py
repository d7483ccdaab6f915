"""What a customer could be sent today: each variant of a product, with its price and stock."""

from collections import Counter
from collections.abc import Iterable

from kb.catalogue.catalogue import Catalogue
from kb.catalogue.products import Choice, Product, full_name


def choices_of(catalogue: Catalogue, products: Iterable[Product]) -> list[Choice]:
    """A recalled product has none."""
    choices = []
    for product in products:
        offers = () if catalogue.recalls_of([product]) else catalogue.offers(product)
        # Where two documents list a variant, the one that knows its stock counts.
        known = sorted(offers, key=lambda offer: offer.variant.in_stock is not None)
        by_label = {offer.variant.label: offer for offer in (*offers, *known)}
        skus = {label: o.variant.sku or o.listing.sku for label, o in by_label.items()}
        uses = Counter(skus.values())
        for label, offer in by_label.items():
            sku = skus[label] if uses[skus[label]] == 1 else ""
            in_stock = False if offer.listing.sold_out else offer.variant.in_stock
            key, price = (
                sku or full_name(product.name, label),
                (offer.price, offer.variant.currency),
            )
            choices.append(Choice(key, product.name, label, sku, *price, in_stock, product.source))
    return choices
