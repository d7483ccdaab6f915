"""A customer's question, read: its products, its country, its limits on price and its words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise

from babel import Locale
from babel.numbers import get_territory_currencies

from kb.answers.snapshot import Snapshot
from kb.catalogue.catalogue import Priced
from kb.catalogue.names import LONG_NAME, Mention
from kb.catalogue.prices import MONEY, amount_of, currency_of
from kb.catalogue.products import Product
from kb.money import to_minor
from kb.search.chunks import Chunk
from kb.search.index import Query
from kb.search.lexicon import Keyword
from kb.search.words import FILLERS, stem, terms, tokens
from kb.sentences import split_sentences

_POINTERS = frozenset({"it", "its", "this", "that", "these", "those", "they", "them", "one"})
_ARTICLES = frozenset({"the", "a", "an", "your", "ur", "my", "this", "that", "these", "those"})
_ANY_SORT = terms("cheapest best big small medium large new two")
_OPENS = r"(?:how|wh\w+|(?:is|are|do|does|can|will) (?:it|i|you|u|your|they|the|there))\b"
_NEXT_QUESTION = re.compile(rf"(?i)(?:,|,? and also|,? and|,? also),? (?={_OPENS})")
_ASKS = re.compile(rf"(?i)\?|^(?:\w+,? )?{_OPENS}")

_ABROAD = "countries international worldwide overseas abroad outside europe eu"
_DESTINATION = re.compile(r"\b(?:to|in) (?=(?:the )?(\w+(?: \w+){0,2}))")
# They are as likely to be a state, a name or a thing to eat or wear.
_AMBIGUOUS = frozenset({"GE", "JE", "JO", "TD", "ZZ"})

_NUMBER = (
    r"[^\d\s]{0,3} ?(\d[\d.,]*\d|\d)"
    r"(?![\d.,]*\d| ?(?:%|(?:oz|ml|k?g|cm|in|lb|days?|years?|hours?)\b))"
)
_BETWEEN = re.compile(rf"(?i)\bbetween {_NUMBER}\D{{0,9}}? (?:and|to|-) {_NUMBER}")
_AT_MOST = re.compile(
    rf"(?i)(?:\b(under|below|less than|cheaper than)|\b(?:up to|at most|no more than|max|within|"
    rf"budget(?: is| of)?)) {_NUMBER}|{_NUMBER}\D{{0,9}}? or (?:less|under)"
)
_AT_LEAST = re.compile(rf"(?i)\b(?:over|above|(?<!no )more than) {_NUMBER}")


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
    hint: Mention | None = None
    """Where it names no product: words that may be short for one, as in "usher price"."""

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


def read_question(
    snapshot: Snapshot, text: str, focus: Sequence[Product], meant: Mention | None = None
) -> Question:
    """`meant`: an earlier reading's `hint`, to be taken for a name."""
    typed = [snapshot.lexicon.mend(token) for token in tokens(text)]
    found = [_in_focus(m, focus) for m in snapshot.catalogue.names.in_question(text)]
    found = [mention for mention in found if not _in_passing(mention, focus)]
    found = [sort for mention in found if (sort := _of_its_sort(snapshot, mention, typed))]
    found = [meant] if meant else found
    lead = typed[: max(found[0].start - 1, 0)] if found else typed
    points_back = not _POINTERS.isdisjoint(lead)
    # In "can I use it with the mask?", the mask is not the subject.
    if focus and found and not {"it", "this", "they"}.isdisjoint(lead):
        found = [mention for mention in found if mention.products[0] in focus]
    mentions = _subjects(found, typed)
    pointed = bool(mentions or (points_back and focus))
    hint = None if pointed else snapshot.catalogue.names.hinted_at(typed)
    said = _with_it(typed, mentions)
    # "Do you sell dryers?" is for the shop, whichever product came before.
    to_the_shop = ("do", "you") in pairwise(said) and not points_back
    products = _products(mentions) or ([] if to_the_shop else focus)
    vector, unnamed, if_hinted = (
        snapshot.embedder.embed_query(" ".join(_with_it(typed, names)) + "?")
        for names in ([], mentions, [hint] if hint else [])
    )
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
        pointed=pointed,
        beside={
            name for product in _products(found[len(mentions) :]) for name in product.spellings
        },
        hinted={name: if_hinted for p in (hint.products if hint else ()) for name in p.spellings},
    )
    return Question(text, " ".join(said), mentions, list(focus), points_back, country, query, hint)


def _with_it(typed: list[str], names: Sequence[Mention]) -> list[str]:
    """The words with "it" for each name, and without fillers."""
    said = list(typed)
    for name in reversed(names):
        start = name.start - (name.start > 0 and typed[name.start - 1] in _ARTICLES)
        said[start : name.end] = ["it"]
    return [word for word in said if word not in FILLERS]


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


def destination_in(said: str, currency: str) -> str:
    """The country in "to Japan", unless it uses the shop's currency and so may be its home."""
    for following in _DESTINATION.findall(said):
        for name in (" ".join(following.split()[:count]) for count in (3, 2, 1)):
            code = _countries().get(name)
            if code and currency not in get_territory_currencies(code):
                return name
    return ""


def widened(keyword: Keyword, country: str) -> Keyword:
    """ "International" stands for any country, and a similar country for none."""
    if keyword.term not in terms(country):
        return keyword
    return replace(keyword, matches=dict.fromkeys(terms(_ABROAD), 0.9) | {keyword.term: 1.0})


def reaches(chunk: Chunk, country: str) -> bool:
    """A question about another country is not answered by the rule for home."""
    said = tokens(" ".join((*chunk.headings, *chunk.sentences)))
    named = stem(country.split()[-1]) in map(stem, said)
    return named or any(word.startswith(tuple(_ABROAD.split())) for word in said)


@cache
def _countries() -> dict[str, str]:
    territories = Locale("en").territories.items()
    return {
        " ".join(tokens(name)): code
        for code, name in territories
        if code.isalpha() and code not in _AMBIGUOUS
    }


@dataclass(frozen=True)
class Budget:
    """The limits on price that a question sets: "under $20", "between 10 and 30 euros"."""

    low: int = 0
    high: float = float("inf")
    currency: str = ""
    words: str = ""

    def allows(self, offer: Priced) -> bool:
        return (
            self.currency in ("", offer.variant.currency) and self.low <= offer.price <= self.high
        )


def budget_in(text: str, usual: str) -> Budget:
    money = MONEY.search(text)
    currency = currency_of(money, usual) if money else usual

    def minor(number: str) -> int:
        amount = amount_of(number[:15])
        return 0 if amount is None else to_minor(amount, currency)

    if found := _BETWEEN.search(text):
        return Budget(minor(found[1]), minor(found[2]), currency, found[0])
    if found := _AT_MOST.search(text):
        return Budget(0, minor(found[2] or found[3]) - bool(found[1]), currency, found[0])
    if found := _AT_LEAST.search(text):
        return Budget(minor(found[1]) + 1, currency=currency, words=found[0])
    return Budget()
