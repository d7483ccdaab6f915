"""Ranks sections by meaning and keywords, and says how likely each is to hold the answer."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kb.embedding import DIMENSIONS, Vectors
from kb.search.chunks import Chunk, Prepared
from kb.search.lexicon import Keyword, lacking
from kb.search.words import occurs_in, terms

_CANDIDATES, _MOST_OWN, _RARE = 16, 48, 4
_IN_FOCUS, _ELSEWHERE = 0.25, 2.0
"""With a product in focus: its own page counts a little, and another's is doubted more."""
_FULL_LENGTH = 400
_TITLE = 0.7
_FEW = 10
"""Up to one section in this many, it is quicker to look at each than at all at once."""


class Features(NamedTuple):
    """What speaks for or against a section."""

    nearest: float
    """The cosine to its nearest sentence, or to its heading."""
    titled: float
    """The same for its sentences read with its title, which says what they are about."""
    whole: float
    """The cosine to all of it."""
    found: float
    """The question's keywords that it has; rare ones count more."""
    lacking: float
    lacking_asked: float
    """The same for the part of the message that asks, without the story around it."""
    heading: float
    """The share of its heading's words that the question has."""
    length: float
    """A short text resembles many questions and answers few."""
    aside: float
    """The question is about a product, and the section is not."""
    own: float
    """It describes the product that is asked about."""
    own_nearest: float
    """On that page, a weak likeness says more than elsewhere, and a strong one less."""
    other: float
    """It describes a product that nobody named."""
    hinted: float
    """The question has a word of that product's name."""
    base: float = 1.0


# For the log-odds of a right answer, from `python -m bench.fit_search`.
WEIGHTS = Features(
    nearest=5.2,
    titled=7.0,
    whole=2.2,
    found=1.0,
    lacking=-5.0,
    lacking_asked=-0.8,
    heading=0.1,
    length=0.6,
    aside=-1.2,
    own=3.1,
    own_nearest=-2.7,
    other=-1.7,
    hinted=2.3,
    base=-7.5,
)


@dataclass(frozen=True)
class Query:
    vector: Vectors
    unnamed: Vectors
    """With "it" for the product's name, which would outweigh what is asked about it."""
    keywords: Sequence[Keyword]
    asked: Sequence[Keyword]
    """Those of the part that asks."""
    products: Collection[str] = ()
    pointed: bool = False
    """It names or points to `products`, rather than merely following talk of them."""
    beside: Collection[str] = ()
    """Other products that it names, as in "which strap fits the Sandhill?"."""
    hinted: Mapping[str, Vectors] = field(default_factory=dict)
    """Products that it may call by a word of their names, each with its vector in that case."""


@dataclass(frozen=True)
class Hit:
    chunk: Chunk
    features: Features
    odds: float
    cosines: Vectors
    """To the whole, the heading and each sentence."""
    lead: tuple[int, ...] = ()
    """The sentences that the quote must have, where the reranker has chosen them."""


class _Words:
    """One query's keywords. Most sections have the same few of their terms, or none."""

    def __init__(self, query: Query, rarity: Callable[[str], float]) -> None:
        self._query, self._rarity = query, rarity
        pairs = (pair for keyword in query.keywords for pair in keyword.matches.items())
        self.matches = dict(sorted(pairs))  # each term with its largest share
        self._features: dict[frozenset[str], tuple[float, float, float]] = {}

    def features(self, terms: frozenset[str]) -> tuple[float, float, float]:
        """`found`, `lacking` and `lacking_asked`."""
        if terms not in self._features:
            keywords = self._query.keywords
            found = sum(k.weight * k.share_in(terms) * self._rarity(k.term) for k in keywords)
            self._features[terms] = (
                found,
                lacking(keywords, terms),
                lacking(self._query.asked, terms),
            )
        return self._features[terms]


class Index:
    def __init__(self, documents: Sequence[Prepared]) -> None:
        self.chunks = [chunk for each in documents for chunk in each.chunks]
        nothing = np.empty((0, DIMENSIONS), np.float32)
        self._vectors = np.concatenate([nothing, *(each.vectors for each in documents)])
        self._starts = np.cumsum([0, *(len(chunk.sentences) + 3 for chunk in self.chunks)])
        self._goods = np.array([chunk.is_on_goods for chunk in self.chunks], bool)
        pairs = (pair for each in documents for pair in pairwise(each.chunks))
        self._after = {chunk: after for chunk, after in pairs if not after.is_on_goods}
        self._with_term: dict[str, list[int]] = {}
        self._of_product: dict[str, list[int]] = {}
        for at, chunk in enumerate(self.chunks):
            time.sleep(0)  # replies go first
            self._of_product.setdefault(chunk.product, []).append(at)
            for term in chunk.terms:
                self._with_term.setdefault(term, []).append(at)

    def describing(self, product: str) -> list[Chunk]:
        return [self.chunks[at] for at in self._of_product.get(product, ())]

    def general_with(self, term: str) -> list[Chunk]:
        """The sections that use it, apart from the products' own."""
        return [self.chunks[at] for at in self._with_term.get(term, ()) if not self._goods[at]]

    def has_phrase(self, text: str) -> bool:
        """Whether some section has these words in a row."""
        rarest = min((self._with_term.get(term, []) for term in terms(text)), key=len, default=[])
        sections = ((*self.chunks[at].headings, *self.chunks[at].sentences) for at in rarest)
        return any(occurs_in(text, line) for lines in sections for line in lines)

    def first_under(self, chunk: Chunk) -> Chunk | None:
        """The subsection that comes straight after it."""
        after = self._after.get(chunk)
        return after if after and after.headings[:-1] == chunk.headings else None

    def search(self, query: Query) -> list[Hit]:
        """The likeliest sections first."""
        if not self.chunks:
            return []
        own, beside, hinted = (
            {at for name in names for at in self._of_product.get(name, ())}
            for names in (query.products, query.beside, query.hinted)
        )
        named = np.fromiter(own | beside | hinted, np.intp)
        wanted = ~self._goods | (not query.pointed)
        wanted[named] = True
        nearest = self._nearest(query.vector, np.flatnonzero(wanted))
        # Apart, so that a large catalogue cannot crowd out the policies.
        groups = [~self._goods] if query.pointed else [~self._goods, self._goods]
        near = (at for g in groups for at in _largest(np.flatnonzero(g), nearest, _CANDIDATES))
        having = (self._with_term.get(keyword.term, ()) for keyword in query.keywords)
        rare = (at for each in having if len(each) <= _RARE for at in each)
        # A kind such as "jacket" may fit hundreds of products.
        best_own = _largest(named, nearest, _MOST_OWN)
        found = {*best_own, *near, *(at for at in rare if not (query.pointed and self._goods[at]))}
        places, words = sorted(found), _Words(query, self._rarity)
        hits = (
            self._hit(at, query, words, cosines, at in own, at in beside)
            for at, cosines in zip(places, self._cosines(places, query.vector), strict=True)
        )
        return sorted(hits, key=lambda hit: -hit.odds)

    def _nearest(self, vector: Vectors, places: NDArray[np.intp]) -> Vectors:
        """For each of these sections, the cosine to its nearest meaning."""
        if len(places) * _FEW > len(self.chunks):
            return np.maximum.reduceat(self._vectors @ vector, self._starts[:-1])
        nearest = np.zeros(len(self.chunks), np.float32)
        if len(places):
            rows, sizes = self._gathered(places)
            nearest[places] = np.maximum.reduceat(rows @ vector, sizes.cumsum() - sizes)
        return nearest

    def _gathered(self, places: NDArray[np.intp] | list[int]) -> tuple[Vectors, NDArray[np.intp]]:
        """A copy of these sections' vectors, and how many each section has."""
        starts = self._starts[places]
        sizes = self._starts[1:][places] - starts
        shifts = np.repeat(starts - sizes.cumsum() + sizes, sizes)
        return self._vectors[np.arange(sizes.sum()) + shifts], sizes

    def _cosines(self, places: list[int], vector: Vectors) -> Iterator[tuple[Vectors, float]]:
        """For each section: those of a `Hit`, and the largest to a sentence with its title."""
        rows, sizes = self._gathered(places)
        starts, ends = self._starts[places], sizes.cumsum()
        cosines = rows @ vector
        rows += np.repeat(_TITLE * self._vectors[starts], sizes, axis=0)
        titled = (rows @ vector / (np.sqrt(np.vecdot(rows, rows)) + 1e-9)).tolist()
        for start, end in pairwise([0, *ends.tolist()]):
            yield cosines[start + 1 : end], max(titled[start + 3 : end])

    def _hit(
        self,
        at: int,
        query: Query,
        words: _Words,
        near: tuple[Vectors, float],
        own: bool,
        beside: bool,
    ) -> Hit:
        chunk, (cosines, titled) = self.chunks[at], near
        if own and chunk.is_on_goods:
            cosines = self._rows(at) @ query.unnamed
            titled = max(cosines[2:].tolist())
        hinted = chunk.product in query.hinted and not own
        if hinted:
            cosines = np.maximum(cosines, self._rows(at) @ query.hinted[chunk.product])
        owned = own * (1.0 if query.pointed else _IN_FOCUS)
        is_other = chunk.is_on_goods and not (own or beside)
        heading = [words.matches.get(term, 0.0) for term in chunk.heading_terms]
        found, lacks, lacks_asked = words.features(chunk.terms.intersection(words.matches))
        features = Features(
            nearest=max(cosines.tolist()),
            titled=titled,
            whole=float(cosines[0]),
            found=found,
            lacking=lacks,
            lacking_asked=lacks_asked,
            heading=sum(heading) / len(heading) if heading else 0.3,
            length=math.log(min(sum(map(len, chunk.sentences)) + 1, _FULL_LENGTH)),
            aside=query.pointed and not own,
            own=owned,
            own_nearest=owned * titled,
            other=is_other * (_ELSEWHERE if query.products else 1.0),
            hinted=hinted,
        )
        odds = sum(map(mul, features, WEIGHTS))
        return Hit(chunk, features, odds, cosines)

    def _rows(self, at: int) -> Vectors:
        return self._vectors[self._starts[at] + 1 : self._starts[at + 1]]

    def _rarity(self, term: str) -> float:
        count = len(self.chunks)
        return math.log1p(count / (1 + len(self._with_term.get(term, ())))) / math.log1p(count)


def _largest(places: NDArray[np.intp], scores: Vectors, count: int) -> list[int]:
    if len(places) > count:
        places = places[np.argpartition(-scores[places], count)[:count]]
    return list(map(int, places))
