"""The products of the current documents, at today's prices."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kb.catalogue.names import Names, Vocabulary, key
from kb.catalogue.notices import Notice, read_notice
from kb.catalogue.products import Listing, Product, Variant
from kb.findings import Passage
from kb.reading.documents import Document
from kb.search.words import stem, tokens

MOST_CHOICES = 5


@dataclass(frozen=True, slots=True)
class Priced:
    """A variant as it is sold today."""

    listing: Listing
    variant: Variant
    price: int
    promotion: Notice | None
    words: frozenset[str]
    """The stems of its size or colour, brand and type."""


class Catalogue:
    def __init__(
        self, documents: Sequence[Document], currency: str, vocabulary: Vocabulary
    ) -> None:
        self.currency = currency
        grouped: dict[str, list[Listing]] = {}
        for document in documents:
            for listing in document.listings:
                grouped.setdefault(key(listing.name), []).append(listing)
        self._by_key = {k: Product(each[0].name, tuple(each)) for k, each in grouped.items() if k}
        self.products = list(self._by_key.values())
        self.goods = [product for product in self.products if not product.presumed]
        self.names = Names(self.products, vocabulary)
        self.promotions, self.recalls = (
            [read_notice(d, self.products, self.names) for d in documents if d.kind == kind]
            for kind in ("promotion", "recall")
        )
        self._offers = {product: self._priced(product) for product in self.products}
        self.offer_words = frozenset().union(*{o.words for e in self._offers.values() for o in e})

    def named(self, names: Iterable[str]) -> list[Product]:
        return [self._by_key[k] for k in dict.fromkeys(map(key, names)) if k in self._by_key]

    def ordered_as(self, item_name: str, sku: str) -> list[Product]:
        """An order's line names a product with its variant: "Oak Desk - Large"."""
        return (
            (self.names.called(sku) if sku else [])
            or self.names.called(item_name)
            or self.names.called(item_name.rpartition(" - ")[0])
            or [p for p in self.names.in_document(item_name) if key(p.name) in key(item_name)]
        )

    def offers(self, product: Product) -> list[Priced]:
        return self._offers[product]

    def on_sale(self, products: Iterable[Product]) -> list[Product]:
        return [each for each in products if any(offer.promotion for offer in self.offers(each))]

    def _priced(self, product: Product) -> list[Priced]:
        """Promotions do not add up: the lowest price counts."""
        promotions = [each for each in self.promotions if product in each.products]
        offers = []
        for listing in product.listings:
            for variant in listing.variants:
                choices = [
                    (variant.price, None),
                    *((p.price(product, variant), p) for p in promotions),
                ]
                price, promotion = min(choices, key=lambda choice: choice[0])
                stems = _stems(f"{variant.label} {listing.vendor} {listing.type}")
                offers.append(Priced(listing, variant, price, promotion, stems))
        return offers

    def recalls_of(self, products: Sequence[Product]) -> tuple[Passage, ...]:
        return tuple(
            recall.passage(covered[0].name)
            for recall in self.recalls
            if (covered := [product for product in products if product in recall.products])
        )

    def recalls_in(
        self,
        text: str,
        also: Sequence[Product] = (),
        *,
        owned: Collection[str] = (),
        loosely: bool = True,
    ) -> tuple[Passage, ...]:
        """A loose name such as "my serum" is enough, unless it fits a whole range."""
        mentions = self.names.in_question(text) if self.recalls else []
        most = MOST_CHOICES if loosely else 1
        named = (p for m in mentions if len(m.products) <= most for p in m.meant(owned))
        found = {each.source: each for each in self.recalls_of([*also, *named])}
        cited = (recall.passage() for recall in self.recalls if recall.is_cited_in(text))
        return (*found.values(), *(each for each in cited if each.source not in found))


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, tokens(text)))
