"""Finds the products that a text names: in full, in part, or misspelt."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from threading import Lock
from typing import Any, Protocol

import numpy as np
from cachetools import LRUCache, cachedmethod
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kb.catalogue.products import Product
from kb.search.words import MEASURE, STOP, stem, tokens, words

LONG_NAME = 6
_FEW = 3
_LIKELY = 0.9  # the weight of a word that can only be a slip
_DETERMINERS = frozenset({"the", "your", "this", "that", "ur", "these", "those", "my"})
_BEFORE_A_NOUN = _DETERMINERS | {"a", "an", "is", "of", "for", "or", "have", "sell", "about"}
_FRAME = re.compile(
    r"(?:(?:hi|hello|hey|and|so|please) )*(?:how much (?:is|are|does|do|for|would)|"
    r"(?:what (?:is |are )?)?(?:the )?(?:price|cost)s? (?:of|for)|what (?:does|do|is|are)|"
    r"(?:tell me |what |how )?about|do you (?:have|sell))? ?"
    r"(.+?)(?: (?:cost|costs|price|in stock|please))*"
)


class Vocabulary(Protocol):
    def is_word(self, token: str) -> bool: ...

    def is_english(self, token: str) -> bool: ...


@dataclass(frozen=True, slots=True)
class Mention:
    products: tuple[Product, ...]
    """More than one where the words fit several equally."""
    start: int
    end: int
    """Its place among the text's tokens."""
    by_kind: bool = False
    """One word such as "shampoo", which names a kind of product as well as a product."""

    def meant(self, owned: Collection[str]) -> tuple[Product, ...]:
        """Of several that it fits, such as "the camera", any that the customer has ordered."""
        return tuple(each for each in self.products if each.name in owned) or self.products


@dataclass(frozen=True, slots=True, eq=False)
class _Name:
    product: Product
    stems: tuple[str, ...]
    short: frozenset[str]
    """The stems before any slogan or list of features."""
    labels: frozenset[str]
    kinds: frozenset[str]
    links: frozenset[str]
    """Its small words, such as "for", which may stand between the others."""


@dataclass(frozen=True, slots=True)
class _Run:
    """Neighbouring words that all belong to one product's name or labels."""

    name: _Name
    start: int
    end: int
    matched: frozenset[str]
    weight: float
    in_order: bool

    @property
    def is_full(self) -> bool:
        return self.matched.issuperset(self.name.stems)

    @property
    def rank(self) -> tuple[float, bool, bool, int, int]:
        is_short_name = len(self.matched) > 1 and self.matched == self.name.short
        return (
            -self.weight,
            not self.is_full,
            not (self.is_full or is_short_name),
            self.start,
            self.end,
        )


class Names:
    def __init__(self, products: Sequence[Product], vocabulary: Vocabulary) -> None:
        self._is_word, self._is_english = vocabulary.is_word, vocabulary.is_english
        self._exact: dict[str, list[Product]] = {}
        self._products = products
        self._all = [_name(product) for product in products]
        self._skus = {key(sku): product for product in products for sku in product.skus}
        uses: dict[str, list[tuple[int, int, bool]]] = {}
        for at, name in enumerate(self._all):
            self._exact.setdefault(key(name.product.name), []).append(name.product)
            for word in name.labels.union(name.stems, name.kinds):
                place = name.stems.index(word) if word in name.stems else None
                role = hash((word, place, word in name.kinds, word in name.labels))
                uses.setdefault(word, []).append(
                    (at, role, place is not None or word in name.kinds)
                )
        self._uses = {word: np.array(each, np.int64).T for word, each in uses.items()}
        self._by_stem = {word for word, (_, _, own) in self._uses.items() if own.any()}
        shapes = (
            (len(n.stems), len(set(n.stems)), len(n.short), n.links, n.product.presumed)
            for n in self._all
        )
        self._shapes = np.array(list(map(hash, shapes)), np.int64)
        self._keys = list(self._exact)
        self._spellings = sorted({word for product in products for word in tokens(product.name)})
        # The search and the look for recalls read the same message, and replies share their words.
        self._texts: LRUCache[Any, Any] = LRUCache(32)
        self._words: LRUCache[Any, Any] = LRUCache(4096)
        self._lock = Lock()

    @cachedmethod(lambda self: self._texts, lock=lambda self: self._lock)
    def in_question(self, text: str) -> Sequence[Mention]:
        written = words(text)
        said = [word.casefold() for word in written]
        start, end, priced = _subject(said)
        if start < end and (whole := self._as_subject(said, start, end, priced)):
            return [whole]
        mentions = self._mentions(written, forgiving=True)
        titled = self._by_title(said, start, end, mentions) if priced else None
        return [titled] if titled else mentions

    def hinted_at(self, said: Sequence[str]) -> Mention | None:
        """The few products with the most of these words in their names, which may be chance."""
        stems = ["" if word in STOP else stem(word) for word in said]
        using = (self._uses[word][0] for word in set(stems) & self._by_stem)
        names = {self._all[at] for places in using if len(places) <= _FEW for at in places}
        shared = {
            name: words
            for name in names
            if len(name.stems) <= LONG_NAME
            and not name.product.presumed
            and (words := set(name.stems).intersection(stems))
        }
        if not shared:
            return None
        most = max(map(len, shared.values()))
        best = sorted((n for n in shared if len(shared[n]) == most), key=lambda n: n.product.name)
        start = end = next(at for at, word in enumerate(stems) if word in shared[best[0]])
        while end < len(stems) and stems[end] in shared[best[0]]:
            end += 1
        return Mention(tuple(name.product for name in best), start, end)

    def in_document(self, text: str) -> list[Product]:
        """Only the products that a text leaves in no doubt."""
        mentions = self._mentions(words(text), forgiving=False) if self._exact else []
        return [m.products[0] for m in mentions if len(m.products) == 1 and not m.by_kind]

    def picked(self, text: str) -> list[int]:
        """The places of those chosen from a short list, where any part of a name may stand for it.

        "The shampoo" picks neither of two shampoos, and "the comb" the one comb.
        """
        readings = (self._readings(word, forgiving=True) for word in set(tokens(text)) - STOP)
        said = {word for each in readings for word, weight in each.items() if weight >= _LIKELY}
        used = [_used_of(name, said) for name in self._all]
        picked = [
            at
            for at, own in enumerate(used)
            if own and not any(own <= other for other in used[:at] + used[at + 1 :])
        ]
        # "The Oak Table and the Oak Table Lamp" has the shorter name once more than the longer.
        typed, names = _in_a_row(text), [_in_a_row(each.product.name) for each in self._all]
        longer = [names[at] for at in picked if names[at] in typed]
        return [
            at
            for at, name in enumerate(names)
            if at in picked
            or (
                0 < sum(name in each for each in longer) < typed.count(name)
                and names.count(name) == 1
            )
        ]

    def share_a_name(self, one: str, other: str) -> bool:
        """Whether both words belong to some one product, as "RTX" and "2080" do."""
        uses = [self._uses.get(stem(word.casefold())) for word in (one, other)]
        places = [each[0] for each in uses if each is not None]
        return len(places) == 2 and bool(np.intersect1d(*places).size)

    def called(self, name: str) -> list[Product]:
        """The products with exactly this name or SKU, whatever its case and punctuation."""
        return self._exact.get(key(name)) or [p for p in [self._skus.get(key(name))] if p]

    def _as_subject(self, said: list[str], start: int, end: int, priced: bool) -> Mention | None:
        """In "how much is X", all of X is a name, so even a short one survives a slip."""
        spans = [(start, end), *([(start + 1, end)] if said[start] in ("the", "a", "your") else [])]
        for slips in (0, 1):
            for first, last in spans:
                typed = "".join(said[first:last])
                if slips and not self._may_be_slip(said[first:last], priced):
                    continue
                if found := self._near(typed, slips):
                    return Mention(found, first, last)
        return None

    def _by_title(
        self, said: list[str], start: int, end: int, mentions: list[Mention]
    ) -> Mention | None:
        """The products whose own titles hold every word of the X in "how much is X"."""
        places = [at for at in range(start, end) if said[at] not in STOP]
        asked = {stem(said[at]) for at in places}
        if len(asked) < 2 or not asked <= self._uses.keys():
            return None
        first, last = places[0], places[-1] + 1
        if len(mentions) > 1 and not {"and", "or"}.isdisjoint(said[first:last]):
            return None
        using = reduce(np.intersect1d, (self._uses[word][0] for word in asked))
        found = [
            name.product
            for name in map(self._all.__getitem__, using)
            # What follows the name may be anything, such as "Next Day Delivery".
            if len(asked & name.short) > 1
            and not name.product.presumed
            and asked <= set(_stems(name.product.name))
        ]
        for mention in (m for m in mentions if m.start <= first and last <= m.end):
            found = list(filter(set(mention.products).__contains__, found))
        return Mention(tuple(found), first, last) if found else None

    def _may_be_slip(self, said: list[str], priced: bool) -> bool:
        if len(said) != 1:
            return bool(said)
        if said[0] in ("it", "this", "that", "they", "one") or stem(said[0]) in self._by_stem:
            return False
        return priced or (len(said[0]) > 4 and not self._is_word(said[0]))

    def _near(self, typed: str, slips: int) -> tuple[Product, ...]:
        if not slips:
            return tuple(self.called(typed))
        near = process.extract(typed, self._keys, scorer=OSA.distance, score_cutoff=1, limit=9)
        # A missing letter is the likeliest slip. Another digit is another model, not a slip.
        keys = [k for k, _, _ in near if len(k) > len(typed)] or [
            k for k, _, _ in near if len(k) > 4 and re.sub(r"\D", "", k) == re.sub(r"\D", "", typed)
        ]
        return tuple(product for k in keys for product in self._exact[k])

    def _mentions(self, written: list[str], *, forgiving: bool) -> list[Mention]:
        said = [word.casefold() for word in written]
        of_word = {word: self._readings(word, forgiving) for word in set(said)}
        readings = [of_word[word] for word in said]
        sure = {s for word, r in zip(said, readings, strict=True) if word not in STOP for s in r}
        alike = self._alike(sure, set().union(*readings))
        runs = (run for name in alike for run in _runs(name, said, readings))
        accepted = sorted((r for r in runs if self._names(r, written)), key=lambda run: run.rank)
        mentions = [
            Mention((self._skus[word],), at, at + 1)
            for at, word in enumerate(said)
            if word in self._skus and not word.isdigit() and not self._is_word(word)
        ]
        for (_, partial, _, start, end), tied in groupby(accepted, lambda run: run.rank):
            if all(end <= other.start or other.end <= start for other in mentions):
                group = list(tied)
                by_kind = end - start == 1 and partial and stem(said[start]) in group[0].name.kinds
                places = sorted(at for run in group for at in alike[run.name])
                products = tuple(self._products[at] for at in places)
                mentions.append(Mention(products, start, end, by_kind))
        return sorted(mentions, key=lambda mention: mention.start)

    def _alike(self, sure: set[str], read: set[str]) -> dict[_Name, list[int]]:
        """One name for each group that a text cannot tell apart, with the places of them all.

        "The oak lamp" fits a thousand oak lamps in the same way, so one is tried for the rest.
        """
        marks, named = self._shapes.copy(), np.zeros(len(self._all), bool)
        for word in read & self._uses.keys():
            places, roles, own = self._uses[word]
            marks[places] += roles * (hash(word) | 1)
            named[places[own > 0]] |= word in sure
        groups: dict[int, list[int]] = {}
        for at, mark in zip(np.flatnonzero(named).tolist(), marks[named].tolist(), strict=True):
            groups.setdefault(mark, []).append(at)
        return {self._all[places[0]]: places for places in groups.values()}

    @cachedmethod(lambda self: self._words, lock=lambda self: self._lock)
    def _readings(self, word: str, forgiving: bool) -> dict[str, float]:
        """The name words that a typed word may be, each with its weight."""
        readings = {stem(word): 1.0}
        if forgiving and len(word) > 2 and word not in STOP and stem(word) not in self._by_stem:
            slips = 1 if len(word) < 5 else 2
            near = process.extract(word, self._spellings, scorer=OSA.distance, score_cutoff=slips)
            # A real word is a slip only beside other words of the name, so it weighs little.
            real = self._is_word(word)
            readings |= {
                stem(other): 0.4 if real or distance * 4 > len(word) else _LIKELY
                for other, distance, _ in near
                if other.isalpha() and other[0] == word[0]
            }
        return readings

    def _names(self, run: _Run, written: list[str]) -> bool:
        """Whether the run is meant as a name, and is not just words that a name also has."""
        name, first = run.name, written[run.start]
        pointed = run.start > 0 and (
            written[run.start - 1].casefold() in _DETERMINERS or first[0].isupper()
        )
        own = run.matched.intersection(name.stems)
        if run.weight < _LIKELY:
            return False
        if len(name.stems) > LONG_NAME or name.product.presumed:
            leads = name.stems[0] in own and len(own) >= (2 if pointed else 3)
            # "The ab roller" is short for a long title that has those words in that order.
            # Three of its words are no accident in any order.
            shortened = pointed and (run.in_order or len(own) > 2) and not name.product.presumed
            return len(own) > 1 and (leads or shortened or len(own) > len(set(name.stems)) / 2)
        if run.end - run.start > 1:
            # A name keeps its order: "oily hair" is not the Hair Oil.
            sure = run.weight == len(run.matched) or run.in_order
            whole = run.is_full and (sure or run.weight > len(run.matched) - 0.5)
            return whole or (sure and (pointed or bool(run.matched & name.kinds)))
        if run.matched & name.kinds and not run.is_full:
            return True
        rare = not self._is_word(first.casefold()) or first[0].isupper()
        # "A monstera" can only be the Monstera Deliciosa.
        as_noun = run.start > 0 and written[run.start - 1].casefold() in _BEFORE_A_NOUN
        unique = (
            as_noun
            and first.isalpha()
            and len(first) > 4
            and not self._is_english(first.casefold())
        )
        # "Western Union" is another's name, and not the Union Towel.
        before = written[run.start - 1] if run.start > 1 else ""
        if before.istitle() and before.casefold() not in STOP and not run.is_full:
            return False
        return (
            bool(own)
            and not first.isdigit()
            and (
                (run.is_full and (pointed or rare or len(first) > 4))
                or (pointed and name.stems[0] in own)
                or (unique and name.stems[0] in own)
            )
        )


def key(name: str) -> str:
    return "".join(tokens(name))


def _subject(said: list[str]) -> tuple[int, int, bool]:
    """Where the X of "how much is X" or "what is X" stands, and whether its price is asked."""
    text = " ".join(said)
    if not (frame := _FRAME.fullmatch(text)):
        return 0, 0, False
    start = text[: frame.start(1)].count(" ")
    priced = "how much" in text[: frame.start(1)] or bool({"price", "cost"} & set(said))
    return start, start + frame[1].count(" ") + 1, priced


def _name(product: Product) -> _Name:
    stems = _stems(product.name) or [stem(word) for word in tokens(product.name)]
    # In "Gold Powder - The Standard for Clean, Fresh Clothes", the slogan is no part of the name.
    short, slogan = _stems(re.split(r" [-–—|] |, ", product.name)[0]), []
    if len(stems) > LONG_NAME >= len(short) > 1:
        stems, slogan = short, stems[len(short) :]
    # The kind is the last word before any "for", "with", size or comma: a "Mask for Curls, 6 oz".
    head = re.split(r"(?i), | [-–—(]|\b(?:for|with|in)\b", MEASURE.sub("", product.name))[0]
    kinds = {
        found[-1]
        for text in (head, *(listing.type for listing in product.listings))
        if (found := [word for word in _stems(text) if word.isalpha()])
    }
    labels = {w for each in product.listings for w in _stems(f"{each.vendor} {each.type}")}
    return _Name(
        product,
        tuple(stems),
        frozenset(short),
        frozenset((*labels, *slogan)),
        frozenset(kinds),
        STOP.intersection(tokens(product.name)),
    )


def _stems(text: str) -> list[str]:
    return [stem(word) for word in tokens(text) if word not in STOP]


def _in_a_row(text: str) -> str:
    return "".join(f"<{stem(token)}>" for token in tokens(text))


def _used_of(name: _Name, said: set[str]) -> set[str]:
    """The name's words that were said, if those are its kind, its last word or half of it."""
    parts = [word for word in _stems(name.product.name) if word.isalpha()]
    used = said.intersection(parts)
    is_enough = used & name.kinds.union(parts[-1:]) or 2 * len(used) >= len(parts)
    return used if is_enough else set()


def _runs(name: _Name, said: list[str], readings: list[dict[str, float]]) -> Iterator[_Run]:
    own: Collection[str] = name.stems
    known = name.labels.union(own)
    matched: dict[str, float] = {}
    start = end = 0
    for at, reading in enumerate([*readings, {}]):
        if not matched and reading.keys().isdisjoint(known):
            continue
        word = next((s for s in reading if s in known), None)
        belongs = word is not None and at < len(said) and (said[at] not in STOP or word in own)
        # In "Oak Chair, Oak Table", the second "Oak" opens another name.
        repeats = word in matched and name.stems.count(word) == 1
        if matched and (repeats or not (belongs or (reading and said[at] in name.links))):
            places = [name.stems.index(word) for word in matched if word in own]
            weight = round(sum(matched.values()), 2)
            yield _Run(name, start, end, frozenset(matched), weight, places == sorted(places))
            matched = {}
        if word is not None and belongs:
            start = start if matched else at
            matched[word], end = reading[word], at + 1
