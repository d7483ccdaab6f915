"""A customer's question, read: which products it is about, and the rest of its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from kb.answers.places import destination_in, widened
from kb.answers.snapshot import Snapshot
from kb.catalogue.names import LONG_NAME, Mention
from kb.catalogue.products import Product
from kb.search.index import Query
from kb.search.words import FILLERS, stem, terms, tokens
from kb.sentences import split_sentences

_POINTERS = frozenset({"it", "its", "this", "that", "these", "those", "they", "them", "one"})
_ARTICLES = frozenset({"the", "a", "an", "your", "ur", "my", "this", "that", "these", "those"})
_ANY_SORT = terms("cheapest best big small medium large new two")
_OPENS = r"(?:how|wh\w+|(?:is|are|do|does|can|will) (?:it|i|you|u|your|they|the|there))\b"
_NEXT_QUESTION = re.compile(rf"(?i)(?:,|,? and also|,? and|,? also),? (?={_OPENS})")
_ASKS = re.compile(rf"(?i)\?|^(?:\w+,? )?{_OPENS}")


@dataclass(frozen=True)
class Question:
    text: str
    said: str
    """Its tokens, with typos mended and "it" in place of the products' names."""
    mentions: list[Mention]
    focus: list[Product]
    points_back: bool
    country: str
    """A foreign one that it asks about, or ""."""
    query: Query

    @cached_property
    def named(self) -> list[Product]:
        return _products(self.mentions)

    @property
    def products(self) -> list[Product]:
        return self.named or self.focus

    @property
    def unclear(self) -> tuple[Product, ...]:
        """The products that one of its names fits equally."""
        return next((m.products for m in self.mentions if len(m.products) > 1), ())


def questions_in(text: str) -> list[str]:
    """The sentences of a message that ask something."""
    parts = (part for each in split_sentences(text) for part in _NEXT_QUESTION.split(each))
    return [part for part in parts if _ASKS.search(part)]


def read_question(snapshot: Snapshot, text: str, focus: Sequence[Product]) -> Question:
    typed = [snapshot.lexicon.mend(token) for token in tokens(text)]
    found = [_in_focus(m, focus) for m in snapshot.catalogue.names.in_question(text)]
    found = [mention for mention in found if not _in_passing(mention, focus)]
    found = [sort for mention in found if (sort := _of_its_sort(snapshot, mention, typed))]
    lead = typed[: max(found[0].start - 1, 0)] if found else typed
    points_back = not _POINTERS.isdisjoint(lead)
    # In "can I use it with the mask?", the mask is not the subject.
    if focus and found and not {"it", "this", "they"}.isdisjoint(lead):
        found = [mention for mention in found if mention.products[0] in focus]
    mentions = _subjects(found, typed)
    said = list(typed)
    for mention in reversed(mentions):
        start = mention.start - (mention.start > 0 and typed[mention.start - 1] in _ARTICLES)
        said[start : mention.end] = ["it"]
    typed, said = ([word for word in each if word not in FILLERS] for each in (typed, said))
    # "Do you sell dryers?" is for the shop, whichever product came before.
    to_the_shop = ("do", "you") in pairwise(said) and not points_back
    products = _products(mentions) or ([] if to_the_shop else focus)
    vector, unnamed = (snapshot.embedder.embed_query(" ".join(w) + "?") for w in (typed, said))
    keywords = snapshot.lexicon.keywords(said, unnamed)
    country = destination_in(" ".join(said), snapshot.catalogue.currency)
    keywords = [widened(keyword, country) for keyword in keywords]
    asked = {stem(snapshot.lexicon.mend(t)) for t in tokens(" ".join(questions_in(text)) or text)}
    query = Query(
        vector,
        unnamed,
        keywords,
        [keyword for keyword in keywords if keyword.term in asked],
        {name for product in products for name in product.spellings},
        pointed=bool(mentions or (points_back and focus)),
        beside={
            name for product in _products(found[len(mentions) :]) for name in product.spellings
        },
    )
    return Question(text, " ".join(said), mentions, list(focus), points_back, country, query)


def _products(mentions: Sequence[Mention]) -> list[Product]:
    return list(dict.fromkeys(p for mention in mentions for p in mention.products))


def _in_focus(mention: Mention, focus: Sequence[Product]) -> Mention:
    """Of two shampoos, "the shampoo" is the one under discussion."""
    known = tuple(filter(set(focus).__contains__, mention.products))
    return replace(mention, products=known) if len(known) == 1 else mention


def _in_passing(mention: Mention, focus: Sequence[Product]) -> bool:
    """A long title lists brands and models, which a question may use for their own sake."""
    lengths = (len(product.name.split()) for product in focus)
    return any(n > max(LONG_NAME, 2 * (mention.end - mention.start)) for n in lengths) and (
        mention.by_kind or mention.products[0] in focus
    )


def _of_its_sort(snapshot: Snapshot, mention: Mention, said: list[str]) -> Mention | None:
    """ "The gentle shampoo" is the one whose page calls it so, and "the beard oil" may be none."""
    if not mention.by_kind or mention.start < 2 or said[mention.start - 2] not in _ARTICLES:
        return mention
    sort = terms(said[mention.start - 1])
    labels = {variant.label for product in mention.products for variant in product.variants}
    if sort <= _ANY_SORT or any(sort & terms(label) for label in labels):
        return mention
    fitting = tuple(
        product
        for product in mention.products
        if any(sort <= chunk.terms for chunk in snapshot.describing(product)[:1])
    )
    return replace(mention, products=fitting, start=mention.start - 1) if fitting else None


def _subjects(mentions: list[Mention], said: list[str]) -> list[Mention]:
    """Both in "X or Y", but only the first in "can I use X with Y?"."""
    subjects = mentions[:1]
    for before, mention in pairwise(mentions):
        between = set(said[before.end : mention.start]) - _ARTICLES
        if not between or between.isdisjoint({"and", "or", "vs", "versus", "than"}):
            break
        subjects.append(mention)
    return subjects
