"""Follow-up questions that fit the conversation and that the documents answer."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from kb.answers.finder import find
from kb.answers.question import read_question
from kb.answers.shelf import Shelf
from kb.catalogue.prices import MONEY
from kb.catalogue.products import Product
from kb.search.memo import remembered
from kb.search.words import term, terms

LONGEST = 75
_MOST_TRIED = 24
_TELLING = 24
# Each is tried only if the documents have its word.
_OF_A_PRODUCT = {
    "price": "How much is the {}?",
    "ingredient": "What ingredients are in the {}?",
    "directions": "How do I use the {}?",
    "audience": "Who is the {} for?",
    "material": "What is the {} made of?",
    "size": "What size is the {}?",
    "stock": "Is the {} in stock?",
    "scent": "What does the {} smell like?",
    "warranty": "Does the {} have a warranty?",
}
_OF_THE_SHOP = (
    ("shipping", "How long does shipping take?"),
    ("return", "What is your return policy?"),
    ("shipping", "How much does shipping cost?"),
    ("refund", "How long does a refund take?"),
    ("payment", "Which payment methods do you accept?"),
    ("warranty", "Is there a warranty?"),
    ("hours", "What are your opening hours?"),
)


class Suggester:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._questions: dict[str, list[str]] = {}
        for path, span in shelf.spans.items():
            entries = shelf.entries[span.start : span.stop]
            headings = [e.text for e in entries if e.is_heading and not e.product]
            taught = [text for entry in entries[:1] for text in entry.document.settings.also_asked]
            own = [text for text in headings if text.endswith("?")]
            own = own or sorted(taught, key=lambda text: not text.endswith("?"))[:1]
            if own:
                self._questions[path] = own
        self._answer = remembered(self._quote)
        self._gist = remembered(self._read)

    def suggest(
        self, focus: Sequence[str], sources: Sequence[str], asked: Sequence[str], limit: int
    ) -> list[str]:
        products = self._shelf.catalogue.named(focus)
        earlier = [self._gist(text[:300]) for text in asked[-12:]]
        said = find(self._shelf, asked[-1], focus).quote if asked else ""
        if products and MONEY.search(said) and any(p.source in sources for p in products):
            earlier += [({term("price")}, set(products))]
        groups = (
            chain.from_iterable(map(self._about_product, products)),
            self._near(sources),
            self._about_shop(),
        )
        # After a policy answer the customer has moved on from the product.
        on_product = not sources or any(product.source in sources for product in products)
        ordered = groups if on_product else (islice(groups[1], 2), groups[0], groups[2])
        chosen: list[str] = []
        fresh = (q for q in chain(*ordered) if len(q) <= LONGEST and not self._repeats(q, earlier))
        for question in islice(fresh, _MOST_TRIED):
            # An answer's end is compared, since its start may be reworded to name the product.
            if len(chosen) < limit and self._answer(question)[-_TELLING:] not in said:
                chosen.append(question)
                earlier.append(self._gist(question))
            if len(chosen) == limit:
                break
        return chosen

    def _about_product(self, product: Product) -> Iterator[str]:
        entries = [self._shelf.entries[row] for row in self._shelf.describing(product)]
        known = {found for entry in entries for found in entry.terms}
        has_recipe = any(re.search(r"(?i)ingredient|made with", entry.text) for entry in entries)
        known.discard(term("material" if has_recipe else "ingredient"))
        if any(variant.in_stock is not None for variant in product.variants):
            known.add(term("stock"))
        known |= {term("price")} if product.variants else set()
        for word, template in _OF_A_PRODUCT.items():
            if term(word) in known:
                yield template.format(product.name.removeprefix("The "))

    def _near(self, sources: Sequence[str]) -> Iterator[str]:
        for source in sources:
            span = self._shelf.spans.get(source)
            title = terms(self._shelf.entries[span.start].document.title) if span else set()
            yield from (question for word, question in _OF_THE_SHOP if term(word) in title)
            yield from self._questions.get(source, ())

    def _about_shop(self) -> Iterator[str]:
        yield from (question for _, question in _OF_THE_SHOP[:3])
        yield from chain.from_iterable(self._questions.values())
        yield from (question for _, question in _OF_THE_SHOP[3:])
        for product in self._shelf.catalogue.products:
            yield from islice(self._about_product(product), 1)

    def _repeats(self, question: str, earlier: list[tuple[set[str], set[Product]]]) -> bool:
        needs, products = self._gist(question)
        return any(
            needs <= others and (products <= named or not named) and (needs or not others)
            for others, named in earlier
        )

    def _read(self, text: str) -> tuple[set[str], set[Product]]:
        question = read_question(self._shelf, text, ())
        return {need.term for need in question.beyond("")}, set(question.named)

    def _quote(self, question: str) -> str:
        return find(self._shelf, question, ()).quote
