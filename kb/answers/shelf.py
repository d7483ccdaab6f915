"""One version of the documents, indexed every way that a question needs."""

import time
from collections.abc import Sequence

import numpy as np

from kb.catalogue.catalogue import Catalogue
from kb.catalogue.products import Product
from kb.embedding import Embedder, Vectors
from kb.search.entries import Entry, Prepared
from kb.search.index import Index
from kb.search.lexicon import Lexicon
from kb.search.taught import Taught
from kb.search.words import term, terms

_OWN_PAGE, _SINGLED_OUT = 0.1, 0.25


class Shelf:
    def __init__(self, documents: Sequence[Prepared], embedder: Embedder, currency: str) -> None:
        self.embedder = embedder
        self.currency = currency
        self.lexicon = Lexicon(documents, embedder)
        self.index = Index(documents)
        self.taught = Taught(documents)
        self.catalogue = Catalogue([each.document for each in documents], currency, self.lexicon)
        self.entries = self.index.entries
        self.spans: dict[str, range] = {}
        start = 0
        for each in documents:
            self.spans[each.document.path] = range(start, start := start + len(each.entries))
        owners = {name: self.catalogue.named([name]) for name in {e.product for e in self.entries}}
        self.about = [owners[entry.product] or self._named_in(entry) for entry in self.entries]
        self.rows: dict[Product, list[int]] = {}
        for row, products in enumerate(self.about):
            for product in products:
                self.rows.setdefault(product, []).append(row)
        self.labels = {
            p: terms(" ".join((p.name, *p.labels, *{variant.label for variant in p.variants})))
            for p in self.catalogue.products
        }
        self.label_terms = set().union(*self.labels.values())
        pages = {p for p in self.catalogue.products if p.presumed and len(p.name.split()) < 4}
        self._general = self._bias([not products for products in self.about])
        self._pages = self._bias([all(p in pages for p in products) for products in self.about])
        self.everything = np.zeros(len(self.entries), np.float32)

    def describing(self, product: Product) -> list[int]:
        """The rows of the product's own description."""
        rows = self.rows.get(product, ())
        sources = {listing.source for listing in product.listings}
        return [row for row in rows if self.entries[row].document.path in sources]

    def is_shop_word(self, word: str) -> bool:
        """The shop's own pages use the word, not only those of its products."""
        return bool((self._general[self.index.rows_with(term(word))] == 0).any())

    def scope(self, products: Sequence[Product], *, alone: bool = False) -> Vectors:
        """A bias that admits what is about these products or about none."""
        # A page with no price may be a product's or the shop's: among such products, it is theirs.
        shared = self._general if any(product.presumed for product in products) else self._pages
        bias = np.full_like(shared, -np.inf) if alone else shared.copy()
        for product in products:
            # A policy's sentence on this very product outranks its general rule.
            bias[self.rows.get(product, [])] = _SINGLED_OUT
            bias[self.describing(product)] = _OWN_PAGE
        return bias

    def within(self, path: str) -> Vectors:
        bias = np.full_like(self.everything, -np.inf)
        bias[self.spans[path].start : self.spans[path].stop] = 0
        return bias

    def _named_in(self, entry: Entry) -> list[Product]:
        time.sleep(0)  # replies go first
        names = self.catalogue.names
        found = names.in_document(entry.text) or names.in_document(entry.headings[-1])
        return [product for product in dict.fromkeys(found) if not product.presumed]

    @staticmethod
    def _bias(admitted: list[bool]) -> Vectors:
        return np.where(admitted, 0, -np.inf).astype(np.float32)
