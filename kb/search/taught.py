"""Matches a question to the FAQ whose `also_asked` phrasings it resembles."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kb.embedding import Vectors, unit
from kb.reading.documents import Document
from kb.search.chat import essence
from kb.search.english import STOP
from kb.search.entries import Prepared
from kb.search.query import Need
from kb.search.words import term, terms, tokens
from kb.topics.model import load_topics

_BUCKETS = 2048
_MEANING, _TOPIC, _SPELLING = 0.47, 0.38, 0.15
_RIDGE = 0.2
_USUAL_LENGTHS = 3, 9
_CERTAIN = 4.0
_NO_SUBJECT, _SWAPPED = 2.0, 4.0
_ENOUGH_FAQS = 15
_MET = 0.6


class Signs(NamedTuple):
    """What speaks for and against an FAQ being the answer."""

    vote: float
    nearest: float
    """The likeness to its closest phrasing."""
    familiar: float
    """How plainly the question is on one usual subject, which is then easy to resemble."""
    phrasings: float
    """The log of their number: one of many is near by chance."""
    wordiness: float
    """The log of the shop's phrasings' length: terse ones resemble a whole sentence less."""
    faqs: float
    """The log of their number, up to a full set: a few answer only a few of all messages."""
    base: float = 1.0


# The log-odds of a right answer, the same for every shop. From `python -m bench.faq --fit`.
_WEIGHTS = Signs(
    vote=7.9, nearest=6.2, familiar=-2.2, phrasings=-0.7, wordiness=-2.9, faqs=0.9, base=0.4
)


@dataclass(frozen=True, slots=True)
class Lesson:
    document: Document
    signs: Signs
    doubt: float
    coverage: float
    """The share of the question's words that the FAQ or its phrasings use."""
    verbatim: bool
    """The question is one of the phrasings, but for courtesies and typos."""

    @property
    def odds(self) -> float:
        return float(np.dot(self.signs, _WEIGHTS)) - self.doubt

    @property
    def answers(self) -> bool:
        return self.verbatim or self.odds >= 0

    @property
    def is_sure(self) -> bool:
        return self.verbatim or (self.odds >= _CERTAIN and self.coverage > 0.9)


class _Faq:
    def __init__(self, prepared: Prepared) -> None:
        self.document = prepared.document
        # The title is one more way to ask, and often the only one to use the proper term.
        titles = [entry.text for entry in prepared.entries[:1] if entry.is_heading]
        self.phrasings = [*prepared.phrasings, *titles]
        self.vectors = np.concatenate([prepared.phrasing_vectors, prepared.vectors[: len(titles)]])
        self.said = [terms(text) for text in self.phrasings]
        self.terms = {t for entry in prepared.entries for t in entry.terms}.union(*self.said)
        uses = Counter(t for said in self.said for t in said)
        self._subject = {t for t, count in uses.items() if count > len(self.said) / 2}

    def coverage(self, needs: Sequence[Need]) -> float:
        needs = [need for need in needs if not need.is_kind or need.term == term("price")]
        met = sum(need.weight * _share(need, self.terms) for need in needs)
        return met / sum(need.weight for need in needs) if needs else 1.0

    def is_swapped(self, words: Sequence[str], needs: Sequence[Need]) -> bool:
        """The question says "gift receipts" where most phrasings say "gift wrapping"."""
        missing = {t for t in self._subject if all(_share(need, {t}) < _MET for need in needs)}
        foreign = {n.term for n in needs if not n.is_vague and _share(n, self.terms) < _MET}
        asked = {one for one, other in _pairs(words) if other in foreign} & self._subject
        taught = (pair for text in self.phrasings for pair in _pairs(tokens(text)))
        return bool(asked) and any(one in asked and other in missing for one, other in taught)


class Taught:
    """A ridge regression on the phrasings' meaning, usual subject and spelling.

    It discounts what several FAQs share and falls to zero away from all of them. It has a closed
    form, so a changed FAQ is relearned in milliseconds.
    """

    def __init__(self, documents: Sequence[Prepared]) -> None:
        self._faqs = faqs = [_Faq(each) for each in documents if each.phrasings]
        self.documents = [faq.document for faq in faqs]
        texts = [text for faq in faqs for text in faq.phrasings]
        self.vocabulary = dict.fromkeys(word for text in texts for word in tokens(text))
        if not faqs:
            return
        self._verbatim: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for label, faq in enumerate(faqs):
            for text in faq.document.settings.also_asked:
                self._verbatim[tuple(essence(text))].add(label)
        said = [essence(text) for text in texts]
        self._wordiness = np.log1p(np.clip(np.mean(list(map(len, said))), *_USUAL_LENGTHS))
        counts = np.array([_letter_groups(words) for words in said])
        self._rarity = 1 + np.log((1 + len(counts)) / (1 + counts.sum(axis=0)))
        meanings = np.concatenate([faq.vectors for faq in faqs], dtype=np.float32)
        topics = load_topics().of(said, meanings)
        sizes = np.array([len(faq.phrasings) for faq in faqs])
        self._senses = np.split(np.hstack([meanings, topics]), np.cumsum(sizes)[:-1])
        targets = np.repeat(np.eye(len(faqs), dtype=np.float32), sizes, axis=0)
        # Every FAQ weighs the same, or one with sixty phrasings would drown one with three.
        say = np.sqrt(targets @ (sizes.mean() / sizes), dtype=np.float32)[:, None]
        self._weights = _ridge(say * self._place(meanings, topics, counts), say * targets)

    def match(self, vector: Vectors, words: list[str], needs: Sequence[Need]) -> Lesson:
        """The likeliest FAQ, however unlikely. Needs at least one of `documents`."""
        topics = load_topics().of([words], vector[None])[0]
        votes = self._place(vector, topics, _letter_groups(words)) @ self._weights
        verbatim = self._verbatim.get(tuple(words), ()) if words else ()
        best = max(verbatim or range(len(votes)), key=lambda label: votes[label])
        faq = self._faqs[best]
        coverage = faq.coverage(needs)
        signs = Signs(
            vote=votes[best],
            nearest=(self._senses[best] @ np.hstack([vector, topics])).max() / 2,
            familiar=topics.max() ** 2,
            phrasings=np.log(len(faq.phrasings)),
            wordiness=self._wordiness,
            faqs=np.log(min(len(votes) / _ENOUGH_FAQS, 1)),
        )
        doubt = _NO_SUBJECT * all(need.term.isdigit() for need in needs)
        doubt += _SWAPPED * faq.is_swapped(words, needs)
        return Lesson(faq.document, signs, doubt, coverage, bool(verbatim))

    def _place(self, meanings: Vectors, topics: Vectors, counts: Vectors) -> Vectors:
        parts = (meanings, _MEANING), (topics, _TOPIC), (unit(counts * self._rarity), _SPELLING)
        return np.hstack([part * share**0.5 for part, share in parts], dtype=np.float32)


def _ridge(points: Vectors, targets: Vectors) -> Vectors:
    """Solved on the shorter side, so the work stops growing cubically with the phrasings."""
    few = len(points) < points.shape[1]
    gram = points @ points.T if few else points.T @ points
    gram[np.diag_indices_from(gram)] += _RIDGE
    solved = np.linalg.solve(gram, targets if few else points.T @ targets)
    return (points.T @ solved if few else solved).astype(np.float32)


def _share(need: Need, known: set[str]) -> float:
    return max((share for t, share in need.matches.items() if t in known), default=0.0)


def _pairs(words: Sequence[str]) -> list[tuple[str, str]]:
    """The terms of neighbouring words, both ways round."""
    said = [term(word) for word in words]
    return [*pairwise(said), *pairwise(reversed(said))]


def _letter_groups(words: list[str]) -> Vectors:
    """Runs of three and four letters, which a typo leaves mostly intact. Digits are all alike."""
    present = np.zeros(_BUCKETS, np.float32)
    for word in (re.sub(r"\d", "0", f" {word} ") for word in words if word not in STOP):
        groups = (word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1))
        present[[zlib.crc32(group.encode()) % _BUCKETS for group in groups]] = 1
    return present
