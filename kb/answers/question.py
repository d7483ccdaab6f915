"""A customer's question, read: which products it is about and what it needs of an answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from kb.answers.shelf import Shelf
from kb.catalogue.names import LONG_NAME, Mention
from kb.catalogue.products import Product
from kb.search.english import POINTS_BACK, STOP, VAGUE
from kb.search.query import Need, needs_of
from kb.search.words import stem, term, terms, tokens

LONGEST_QUESTION = 600
COMPARES = re.compile(
    r"\b(?:cheap(?:er|est)|pricier|dearer|(?:more|less|most|least) expensive|costs? (?:more|less)"
    r"|compare[ds]?|comparison|differen(?:ce|t)s?|vs|versus)\b"
)
_BEFORE_A_KIND = frozenset(
    {"the", "your", "ur", "this", "that", "which", "what", "any", "a", "an", "is", "are", "like"}
    | {"have", "sell", "of", "about", "or", "and", "does", "do", "me", "expensive", "cheapest"}
    | {"many", "other"}
)
_NOT_A_MODIFIER = STOP | VAGUE | {"cheap", "cheaper", "cheapest", "expensive", "return", "show"}
_ASKING = re.compile(r"(?i)\?|\b(?:how|what|when|where|which)\b|^(?:is|are|do|does|can|will)\b")
_OPENS = r"(?:how|wh\w+|(?:is|are|do|does|can|will) (?:it|i|you|your|they|the|there)) "
_SIGN_OFF = re.compile(r"(?: (?:please|pls|thanks|thank you|exactly|again)){1,3}$")
_NEXT_QUESTION = re.compile(
    rf"(?i)(?<=\?)\s+(?=.*\?)|(?:(?<=\?) |[,.]? (?:and also|and|also),? )(?={_OPENS})"
)


@dataclass(frozen=True)
class Question:
    text: str
    said: str
    """Its tokens, with typos mended and "it" in place of the products' names."""
    needs: list[Need]
    mentions: list[Mention]
    """The products that it names and is about."""
    focus: list[Product]
    points_back: bool
    """It says "it" or "this" of something named earlier."""

    @property
    def named(self) -> list[Product]:
        return list(dict.fromkeys(p for mention in self.mentions for p in mention.products))

    @property
    def products(self) -> list[Product]:
        return self.named or self.focus

    @property
    def is_on_a_product(self) -> bool:
        """It names one or points to one, rather than merely following talk of one."""
        return bool(self.named or (self.points_back and self.focus))

    @property
    def unclear(self) -> tuple[Product, ...]:
        """The products that one of its names fits equally."""
        return next((m.products for m in self.mentions if len(m.products) > 1), ())

    def asks(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.said))

    def beyond(self, words: str) -> list[Need]:
        """What it needs besides these words and vague ones."""
        known = {term(word) for word in tokens(words)}
        return [need for need in self.needs if not need.is_vague and need.term not in known]


def parts_of(text: str) -> list[str]:
    """The separate questions of one message."""
    parts = _NEXT_QUESTION.split(text, maxsplit=2)
    return parts if _ASKING.search(parts[0]) else [text]


def read_question(shelf: Shelf, text: str, focus: Sequence[Product]) -> Question:
    typed = tokens(text)
    mended = [shelf.lexicon.mend(token) for token in typed]
    found = [
        m for each in shelf.catalogue.names.in_question(text) if (m := _meant(shelf, each, mended))
    ]
    found = [m for m in found if not _is_part_of_its_page(shelf, m, mended, focus)]
    outside = [w for at, w in enumerate(mended) if not any(m.start <= at < m.end for m in found)]
    compares = bool(COMPARES.search(" ".join(outside)))
    lead = mended[: max(found[0].start - 1, 0)] if found else mended
    points_back = bool(POINTS_BACK.search(" ".join(lead)))
    mentions = [_in_focus(mention, focus) for mention in found if not _in_passing(mention, focus)]
    if not compares:
        mentions = _subjects(mentions, mended, focus if points_back else ())
    for mention in reversed(mentions):
        start = mention.start - (
            mention.start > 0 and mended[mention.start - 1] in ("the", "your", "a", "an")
        )
        mended[start : mention.end] = ["it"]
    products = [p for mention in mentions for p in mention.products] or focus
    given = terms(products[0].name) if len(products) == 1 and not _is_long(products[0]) else set()
    needs = needs_of(mended, shelf.lexicon, given if mentions or points_back else ())
    return Question(
        text, _SIGN_OFF.sub("", " ".join(mended)), needs, mentions, list(focus), points_back
    )


def _is_part_of_its_page(
    shelf: Shelf, mention: Mention, said: list[str], focus: Sequence[Product]
) -> bool:
    """Of a notebook, "does ink bleed through?" is not about the ink that the shop also sells."""
    if not mention.by_kind or said[mention.start - 1] not in ("does", "do", "is", "are"):
        return False
    kind = term(said[mention.end - 1])
    others = (product for product in focus if product not in mention.products)
    return any(kind in shelf.entries[row].terms for p in others for row in shelf.describing(p))


def _in_passing(mention: Mention, focus: Sequence[Product]) -> bool:
    """A long title lists brands and models, which a question may use for their own sake."""
    said = mention.end - mention.start
    own = (product for product in mention.products if product in focus and _is_long(product))
    return any(len(product.name.split()) > 2 * said for product in own)


def _is_long(product: Product) -> bool:
    return len(product.name.split()) > LONG_NAME


def _in_focus(mention: Mention, focus: Sequence[Product]) -> Mention:
    """Of two shampoos, "the shampoo" is the one under discussion."""
    known = tuple(product for product in mention.products if product in focus)
    return replace(mention, products=known) if len(known) == 1 else mention


def _subjects(mentions: list[Mention], said: list[str], meant: Sequence[Product]) -> list[Mention]:
    """In "can I use it with the mask?" and "can I use X with Y?", only the first is the subject."""
    if meant:
        return [mention for mention in mentions if mention.products[0] in meant]
    subjects = mentions[:1]
    for before, mention in pairwise(mentions):
        if not set(said[before.end : mention.start]) <= {"and", "or", "the", "your", "a"}:
            break
        subjects.append(mention)
    return subjects


def _meant(shelf: Shelf, mention: Mention, said: list[str]) -> Mention | None:
    """A kind names our product in "the shampoo", but not in "dry shampoo" or "pay by card"."""
    if not mention.by_kind or mention.start == 0:
        return mention
    before = said[mention.start - 1]
    if before in _NOT_A_MODIFIER:
        return mention if before in _BEFORE_A_KIND else None
    fitting = tuple(
        p for p in mention.products if _is_called(shelf, p, before, said[mention.start])
    )
    return Mention(fitting, mention.start - 1, mention.end, by_kind=True) if fitting else None


def _is_called(shelf: Shelf, product: Product, modifier: str, kind: str) -> bool:
    if term(modifier) in shelf.labels[product]:
        return True
    for row in shelf.describing(product):
        stems = [stem(token) for token in tokens(shelf.entries[row].text)]
        if any(
            word == stem(kind) and stem(modifier) in stems[max(at - 3, 0) : at]
            for at, word in enumerate(stems)
        ):
            return True
    return False
