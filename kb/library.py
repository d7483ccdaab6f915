"""One unchanging version of a shop's documents, as valid on one day."""

import asyncio
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import Any, TypeVar, TypeVarTuple

from kb import checks
from kb.answers import finder
from kb.answers.passages import card, cards_of, filled
from kb.answers.product_facts import ask_in
from kb.answers.snapshot import Snapshot
from kb.answers.suggestions import Suggester
from kb.catalogue.names import Names, key
from kb.catalogue.prices import MONEY
from kb.catalogue.products import Choice, Product, distinct
from kb.catalogue.stock import choices_of
from kb.checks import Finding
from kb.clashes import clashes
from kb.embedding import Embedder
from kb.errors import KnowledgeError
from kb.findings import Findings, Passage, Retriever
from kb.reading.documents import Problem, read_document
from kb.reranker.runner import Reranker
from kb.return_rules import Goods
from kb.search.chunks import Prepared, prepare
from kb.search.words import is_one_of, tokens

_Args = TypeVarTuple("_Args")
_Result = TypeVar("_Result")

_NUMBER_AND_NEXT_WORD = re.compile(r"(?<!\S)(\d+)\b(?![-/])(?=(?: (\w+))?)")
_FEW_RECALLS = 5  # more are left to the search
_MOST_RETRIEVED = 8
_LARGE = 2000
"""With more sections and products than this, a search would keep other customers waiting."""


@dataclass(frozen=True)
class PolicyText:
    """The one document that sets return rules."""

    source: str
    text: str
    returns: Mapping[str, Any] | None
    problem: str | None = None


class Library:
    def __init__(
        self,
        prepared: Sequence[Prepared],
        problems: Sequence[Problem],
        *,
        embedder: Embedder,
        today: date,
        currency: str,
        policy_path: str,
        retriever: Retriever | None = None,
        reranker: Reranker | None = None,
    ) -> None:
        """Blocks while it indexes."""
        self.documents = tuple(each.document for each in prepared)
        """All that could be read, also those that are not valid today."""
        self.problems = tuple(problems)
        self.today = today
        self._dated = [each for each in self.documents if each.valid_from or each.valid_until]
        self._policy_path = policy_path
        self._retriever = retriever
        self._reranker = reranker
        current = [each for each in prepared if each.document.is_valid(today)]
        self._prepared = current
        self._current = {each.document.path: each.document for each in current}
        self._snapshot = Snapshot(current, embedder, currency)
        self._suggester = Suggester(self._snapshot)
        self._is_tag: dict[str, bool] = {}

    def holds_on(self, day: date) -> bool:
        """Whether the same documents are valid on that day."""
        return all(each.is_valid(day) == each.is_valid(self.today) for each in self._dated)

    def warm_up(self) -> None:
        """Blocks while it embeds the examples that the first question would wait for."""
        ask_in(self._snapshot.embedder, "price")

    async def run(self, work: Callable[[*_Args], _Result], *args: *_Args) -> _Result:
        """Call something that searches this library: in a thread, if the library is large."""
        is_large = len(self._snapshot.by_id) + len(self._snapshot.catalogue.products) > _LARGE
        return await asyncio.to_thread(work, *args) if is_large else work(*args)

    async def find(
        self, question: str, focus: Sequence[str] = (), earlier: str = "", *, rerank: bool = True
    ) -> Findings:
        """`earlier` is the customer's previous question, which a short follow-up leans on."""
        search = partial(finder.find, self._snapshot, question, focus, earlier)
        findings = await self.run(search)
        if findings.in_doubt and rerank and self._reranker:
            findings = await self._reranker.run(search) or findings
        self._suggester.remember(question, findings)
        if self._retriever is None or findings.choices:
            return findings
        unnamed = [name for name in findings.focus if key(name) not in key(question)]
        query = " ".join((*unnamed, findings.restated or question))
        retrieved = await self._retriever.retrieve(query, _MOST_RETRIEVED)
        if retrieved is None:
            return findings
        return await self._with_retrieved(findings, question, retrieved)

    def section(self, offer_id: str) -> Findings:
        """The quote of an offered section. Not answerable if the section is gone or changed."""
        return finder.section(self._snapshot, offer_id)

    def taught_answer(self, question: str) -> Findings | None:
        """The answer, if it is an FAQ's to this very question. Asks no remote service."""
        findings = finder.find(self._snapshot, question, ())
        return findings if findings.taught else None

    def catalogue(self, query: str, focus: Sequence[str] = ()) -> tuple[Passage, ...]:
        """Today's prices, options and stock of the products that the query names or describes.

        An empty query gets an overview of the range.
        """
        return finder.look_up(self._snapshot, query, focus)

    def suggest(
        self, focus: Sequence[str], sources: Sequence[str], asked: Sequence[str], limit: int = 3
    ) -> list[str]:
        """Follow-up questions that `find` answers and that were not asked yet."""
        return self._suggester.suggest(focus, sources, asked, limit)

    def policy(self) -> PolicyText | None:
        path = self._policy_path
        if problem := next((each for each in self.problems if each.path == path), None):
            return PolicyText(path, "", None, problem.cause)
        document = self._current.get(path)
        if document is None or document.added:
            return None
        return PolicyText(path, document.text, document.settings.returns)

    def policy_on(self, question: str, rather_than: str) -> str:
        """The returns policy's words on this; "" if it has none. Asks no remote service."""
        return finder.quote_from(self._snapshot, self._policy_path, question, rather_than)

    def recall_for(self, item_name: str, sku: str = "") -> Passage | None:
        catalogue = self._snapshot.catalogue
        # A recalled product is often taken out of the catalogue, while its orders remain.
        delisted = (r.passage(item_name) for r in catalogue.recalls if r.names(item_name, sku))
        listed = catalogue.recalls_of(catalogue.ordered_as(item_name, sku))
        return listed[0] if listed else next(delisted, None)

    def recalls(self) -> list[Passage]:
        """The current recalls, for a model: a customer may describe the product in any words."""
        notices = self._snapshot.catalogue.recalls
        return [notice.passage() for notice in notices] if len(notices) <= _FEW_RECALLS else []

    def recalls_in(
        self, text: str, *, owned: Collection[str] = (), loosely: bool = True
    ) -> tuple[Passage, ...]:
        """The current recalls of what a text names, or of its batch codes.

        Unless `loosely`, a word that fits several products, such as "a sauce", names none.
        """
        return self._snapshot.catalogue.recalls_in(text, owned=owned, loosely=loosely)

    def products_among(self, passages: Sequence[Passage]) -> list[str]:
        """The products whose cards or pages these are."""
        titles = [passage.title.partition(" › ")[0] for passage in passages]
        return [product.name for product in self._snapshot.catalogue.named(distinct(titles))]

    def tags_for(self, item_name: str, sku: str = "") -> tuple[str, ...]:
        products = self._snapshot.catalogue.ordered_as(item_name, sku)
        return distinct(tag for product in products for tag in self._tags_of(product))

    def is_tag(self, term: str) -> bool:
        """Whether some product has this type or tag."""
        if term not in self._is_tag:
            self._is_tag[term] = is_one_of(term, self._tags)
        return self._is_tag[term]

    @cached_property
    def _tags(self) -> set[str]:
        products = self._snapshot.catalogue.products
        return {tag for product in products for tag in self._tags_of(product)}

    def _tags_of(self, product: Product) -> tuple[str, ...]:
        """Tags decide which return rule applies, so those of added documents do not count."""
        own = (each for each in product.listings if not self._current[each.source].added)
        return distinct(tag for listing in own for tag in (*listing.tags, listing.type))

    def covered_by(self, term: str) -> list[str]:
        """The products that a return rule of this name fits, in one variant at least."""
        return [
            product.name
            for product in self._snapshot.catalogue.products
            if any(
                Goods(name, (*product.skus,), self._tags_of(product)).falls_under(term, self.is_tag)
                for name in (product.name, *(f"{product.name} {v.label}" for v in product.variants))
            )
        ]

    def choices_for(self, item_name: str, sku: str = "") -> list[Choice]:
        """Every variant of the product that an order's line, a name or a SKU stands for."""
        catalogue = self._snapshot.catalogue
        return choices_of(catalogue, catalogue.ordered_as(item_name, sku))

    def choices_in(self, text: str, owned: Collection[str] = ()) -> list[Choice]:
        """Every variant of the products that a message names, or gives the code of."""
        catalogue = self._snapshot.catalogue
        codes = (word for word in text.split() if any(map(str.isdigit, word)))
        named = [product for code in codes for product in catalogue.names.called(code)]
        for mention in catalogue.names.in_question(text):
            named += mention.meant(owned)
        return choices_of(catalogue, dict.fromkeys(named))

    def publishes(self, found: re.Match[str]) -> bool:
        """Whether a part of a message is in the documents, or runs into a product's name.

        Such a part is no private detail, even if it looks like one: "a 21 speed road bike".
        """
        names = self._snapshot.catalogue.names
        if names.called(found[0]) or self._snapshot.index.has_phrase(found[0]):
            return True
        start, end = (len(tokens(found.string[:at])) for at in found.span())
        # "740 Park Avenue" stays an address in a shop that sells a Park Avenue Armchair.
        named = names.in_question(found.string)
        return any(m.start < end < m.end or (m.start <= start and end == m.end) for m in named)

    def without_product_numbers(self, text: str) -> str:
        """Blanks the number in "RTX 2080" or "2019 Rioja", so that it is taken for no order's."""
        names = self._snapshot.catalogue.names

        def blank(found: re.Match[str]) -> str:
            before = found.string[: found.start()].rsplit(" ", 2)[-2:-1]
            is_a_name = any(names.share_a_name(found[1], w) for w in (*before, found[2] or ""))
            return ";" if is_a_name else found[0]

        return _NUMBER_AND_NEXT_WORD.sub(blank, text)

    def picked(self, text: str, names: Sequence[str]) -> list[int]:
        """The places of the names that a message uses, such as those of an order's items."""
        return self.picker(names)(text)

    def picker(self, names: Sequence[str]) -> Callable[[str], list[int]]:
        """`picked` for several messages, which indexes the names once."""
        return Names([Product(name, ()) for name in names], self._snapshot.lexicon).picked

    def links(self, sources: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The title and address of each of these documents that came from a web page."""
        found = (self._current.get(source) for source in sources)
        return {each.path: (each.title, each.url) for each in found if each and each.url}

    def check(self) -> list[Finding]:
        """What would mislead a customer."""
        found = checks.check(
            self.documents, self.problems, self._snapshot.catalogue, self._policy_path, self.today
        )
        found += checks.idle_rules(self._current.get(self._policy_path), self.covered_by)
        return [*found, *dict.fromkeys(clashes(self._prepared))]

    async def _with_retrieved(
        self, findings: Findings, question: str, retrieved: list[Passage]
    ) -> Findings:
        kept = [passage for passage in retrieved if self._is_current(passage)]
        # Today's prices, and documents that the service has yet to ingest, are only known here.
        catalogue, seen = self._snapshot.catalogue, {passage.source for passage in kept}
        reduced = catalogue.on_sale(p for passage in kept for p in self._priced_in(passage))
        cards = cards_of(self._snapshot, catalogue.named(findings.focus))
        cards += (card(self._snapshot, product) for product in reduced)
        own = [p for p in findings.passages if p.source in set(findings.sources) - seen]
        passages = filled((*cards, *findings.recalls), (*own[:1], *kept))
        findings = replace(findings, passages=passages)
        foreign = [passage for passage in kept if passage.source not in self._current]
        if findings.answerable or not foreign:
            return findings
        quoted = await asyncio.to_thread(self._quote_from, foreign, question, findings.focus)
        if not quoted.answerable:
            return findings
        return replace(quoted, passages=findings.passages, recalls=findings.recalls)

    def _priced_in(self, passage: Passage) -> list[Product]:
        """The products whose usual price a retrieved passage may give."""
        catalogue, document = self._snapshot.catalogue, self._current.get(passage.source)
        if not (catalogue.promotions and MONEY.search(passage.text)):
            return []
        alone = document.listings if document and len(document.listings) == 1 else ()
        named = catalogue.names.in_document(passage.text)
        return [*catalogue.named(listing.name for listing in alone), *named]

    def _is_current(self, passage: Passage) -> bool:
        if document := self._current.get(passage.source):
            return passage.version in ("", document.version)
        return not passage.version and all(d.path != passage.source for d in self.documents)

    def _quote_from(
        self, passages: Sequence[Passage], question: str, focus: tuple[str, ...]
    ) -> Findings:
        """Retrieved text must pass the same test as the shop's own before it is quoted."""
        embedder, currency = self._snapshot.embedder, self._snapshot.catalogue.currency
        documents = []
        for source in distinct(passage.source for passage in passages):
            text = "\n\n".join(passage.text for passage in passages if passage.source == source)
            try:
                document = read_document(source, text.encode(), currency, suffix=".md")
            except KnowledgeError:
                continue
            if document.is_valid(self.today):
                documents.append(document)
        prepared = prepare(documents, embedder.embed, word_vectors=False)
        found = finder.find(Snapshot(prepared, embedder, currency), question, focus)
        return replace(found, focus=found.focus or focus)
