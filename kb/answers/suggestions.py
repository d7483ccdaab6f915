"""Follow-up questions that fit the conversation and that the documents answer."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from threading import Lock

from cachetools import LRUCache

from kb.answers.finder import find
from kb.answers.snapshot import Snapshot
from kb.catalogue.products import Product
from kb.findings import Findings
from kb.search.words import stem, terms

_LONGEST = 75
_MOST_TRIED = 40
_TELLING = 24
# Each is tried only if the documents have its word.
_OF_A_PRODUCT = (
    ("price", "How much is the {}?"),
    ("ingredients", "What ingredients are in the {}?"),
    ("use", "How do I use the {}?"),
    ("suits", "Who does the {} suit?"),
    ("made", "What is the {} made of?"),
    ("size", "What size is the {}?"),
    ("stock", "Is the {} in stock?"),
    ("smells", "What does the {} smell like?"),
    ("warranty", "Does the {} have a warranty?"),
)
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
    """Safe to share between threads."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._lock = Lock()  # even reading an LRU cache changes it
        self._quotes = LRUCache[tuple[str, tuple[str, ...]], str](maxsize=4096)
        self._last_quotes = LRUCache[str, str](maxsize=4096)  # by question, whatever its focus
        self._questions: dict[str, list[str]] = {}
        for chunk in (chunk for chunk in snapshot.index.chunks if not chunk.is_on_goods):
            own = self._questions.setdefault(chunk.document.path, [])
            own += [chunk.heading] if chunk.heading.endswith("?") else []
            own += chunk.document.settings.also_asked[: not own]
            own += (question for word, question in _OF_THE_SHOP if stem(word) in terms(chunk.title))

    def remember(self, question: str, findings: Findings) -> None:
        """So that the question which was just answered is not searched for again."""
        with self._lock:
            self._quotes[findings.restated or question, findings.focus] = findings.quote
            self._last_quotes[findings.restated or question] = findings.quote

    def suggest(
        self, focus: Sequence[str], sources: Sequence[str], asked: Sequence[str], limit: int
    ) -> list[str]:
        """A question is left out if its answer has been given."""
        catalogue = self._snapshot.catalogue
        products = catalogue.named(focus)
        said = " ".join(self._given(text, tuple(focus)) for text in asked[-12:])
        own = chain.from_iterable(map(self._about, products))
        near = (question for source in sources for question in self._questions.get(source, ()))
        shop = chain(
            (question for _, question in _OF_THE_SHOP[:3]),
            *self._questions.values(),
            chain.from_iterable(islice(self._about(each), 1) for each in catalogue.goods),
        )
        # After a policy answer the customer has moved on from the product.
        on_product = not sources or any(product.source in sources for product in products)
        ordered = chain(own, near, shop) if on_product else chain(islice(near, 3), own, shop)
        chosen: list[str] = []
        fresh = (text for text in ordered if len(text) <= _LONGEST and text not in asked)
        for question in islice(fresh, _MOST_TRIED):
            # An answer's end is compared, since its start may be reworded to name the product.
            if (answer := self._quote(question, ()))[-_TELLING:] not in said:
                chosen.append(question)
                said += answer
            if len(chosen) == limit:
                break
        return chosen

    def _given(self, question: str, focus: tuple[str, ...]) -> str:
        """An earlier question is not searched for again when the talk turns to another product."""
        with self._lock:
            if (question, focus) not in self._quotes and question in self._last_quotes:
                return self._last_quotes[question]
        return self._quote(question, focus)

    def _quote(self, question: str, focus: tuple[str, ...]) -> str:
        with self._lock:
            if (question, focus) in self._quotes:
                return self._quotes[question, focus]
        quote = find(self._snapshot, question, focus).quote
        with self._lock:
            self._quotes[question, focus] = quote
        return quote

    def _about(self, product: Product) -> Iterator[str]:
        known = set().union(*(chunk.terms for chunk in self._snapshot.describing(product)))
        known |= {"price", "stock"} if product.variants else set()
        name = product.name.removeprefix("The ")
        return (text.format(name) for word, text in _OF_A_PRODUCT if stem(word) in known)
