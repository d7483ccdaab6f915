"""One version of the documents, indexed every way that a question needs."""

from collections import Counter
from collections.abc import Sequence

from kb.catalogue.catalogue import Catalogue
from kb.catalogue.products import Product
from kb.embedding import Embedder
from kb.search.chunks import Chunk, Prepared
from kb.search.index import Index
from kb.search.lexicon import Lexicon
from kb.search.taught import Taught
from kb.search.words import terms

_FEW_PRODUCTS = 3


class Snapshot:
    def __init__(self, documents: Sequence[Prepared], embedder: Embedder, currency: str) -> None:
        self.embedder = embedder
        self.lexicon = Lexicon(documents, embedder)
        self.index = Index(documents)
        self.taught = Taught(documents)
        self.catalogue = Catalogue([each.document for each in documents], currency, self.lexicon)
        policies = (each.document for each in documents if each.document.kind == "policy")
        self.policy_subjects = terms(" ".join(each.title for each in policies))
        self.faq_products = {
            faq: {p for name in faq.settings.products for p in self.catalogue.names.called(name)}
            for faq in (each.document for each in documents)
            if faq.kind == "faq" and faq.settings.products
        }
        self.by_id = {chunk.id: chunk for chunk in self.index.chunks}
        copies = Counter(chunk.wording for chunk in self.index.chunks if chunk.is_on_goods)
        most = max(_FEW_PRODUCTS, len(self.catalogue.goods) / 2)
        self.on_most_products = {wording for wording, count in copies.items() if count > most}

    def describing(self, product: Product) -> list[Chunk]:
        return [chunk for name in product.spellings for chunk in self.index.describing(name)]

    def about(self, chunk: Chunk, text: str) -> list[Product]:
        """The product whose page it is, or else those that the text taken from it names."""
        catalogue = self.catalogue
        named = catalogue.named([chunk.product])
        return named or [p for p in dict.fromkeys(catalogue.names.in_document(text)) if p.variants]
