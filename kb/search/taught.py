"""Matches a question to the FAQ whose `also_asked` phrasings it resembles."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kb.embedding import Vectors
from kb.reading.documents import Document
from kb.search.chat import essence
from kb.search.english import STOP
from kb.search.entries import Prepared
from kb.search.query import Need
from kb.search.words import term, terms, tokens

_BUCKETS = 2048
_SPELLING, _RIDGE = 0.15, 0.2
_GIST, _KEYWORD, _RUNNER_UP = 0.4, 0.15, 0.2
_THRESHOLD, _CERTAIN = 0.6, 1.0
_NO_SUBJECT, _UNCONTESTED, _SWAPPED = 0.2, 0.45, 0.4
_ENOUGH_FAQS = 15
_MET = 0.6


@dataclass(frozen=True, slots=True)
class Lesson:
    document: Document
    confidence: float
    coverage: float
    """The share of the question's words that the FAQ or its phrasings use."""
    verbatim: bool = False
    """The question is one of the phrasings, but for courtesies and typos."""

    @property
    def answers(self) -> bool:
        return self.verbatim or self.confidence >= _THRESHOLD

    @property
    def is_sure(self) -> bool:
        return self.verbatim or (self.confidence >= _CERTAIN and self.coverage > 0.9)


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
    """Three votes: a ridge regression, each FAQ's average meaning, and words that only it uses.

    The regression discounts what several FAQs share and falls to zero away from all of them.
    It has a closed form, so a changed FAQ is relearned in milliseconds.
    """

    def __init__(self, documents: Sequence[Prepared]) -> None:
        self._faqs = faqs = [_Faq(each) for each in documents if each.phrasings]
        self.documents = [faq.document for faq in faqs]
        examples = [(label, text) for label, faq in enumerate(faqs) for text in faq.phrasings]
        self.vocabulary = dict.fromkeys(word for _, text in examples for word in tokens(text))
        if not faqs:
            return
        self._uses: dict[str, Counter[int]] = defaultdict(Counter)
        self._verbatim: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for label, faq in enumerate(faqs):
            for word in (word for said in faq.said for word in said):
                self._uses[word][label] += 1
            for text in faq.document.settings.also_asked:
                self._verbatim[tuple(essence(text))].add(label)
        counts = np.array([_letter_groups(essence(text)) for _, text in examples])
        self._rarity = 1 + np.log((1 + len(counts)) / (1 + counts.sum(axis=0)))
        meanings = np.concatenate([faq.vectors for faq in faqs], dtype=np.float32)
        targets = np.eye(len(faqs), dtype=np.float32)[[label for label, _ in examples]]
        # Every FAQ weighs the same, or one with sixty phrasings would drown one with three.
        sizes = targets.sum(axis=0)
        say = np.sqrt(targets @ (sizes.mean() / sizes))[:, None]
        self._weights = _ridge(say * self._place(meanings, counts), say * targets)
        self._gists = _unit(targets.T @ meanings)

    def match(self, vector: Vectors, words: list[str], needs: Sequence[Need]) -> Lesson:
        """The likeliest FAQ, however unlikely. Needs at least one of `documents`."""
        votes = self._place(vector[None], _letter_groups(words)[None])[0] @ self._weights
        votes += _GIST * (self._gists @ vector) + _KEYWORD * self._keywords(needs)
        verbatim = self._verbatim.get(tuple(words), ()) if words else ()
        best = max(verbatim or range(len(votes)), key=lambda label: votes[label])
        faq = self._faqs[best]
        coverage = faq.coverage(needs)
        # A close second, a message about nothing, and a swapped word each count against it.
        doubt = _RUNNER_UP * np.delete(votes, best).max(initial=0)
        doubt += _NO_SUBJECT * all(need.term.isdigit() for need in needs)
        doubt += _SWAPPED * faq.is_swapped(words, needs)
        # With few FAQs to tell apart, the regression never learns what all questions share.
        doubt += _UNCONTESTED * (1 - coverage) * max(1 - len(votes) / _ENOUGH_FAQS, 0)
        return Lesson(faq.document, float(votes[best] - doubt), coverage, bool(verbatim))

    def _keywords(self, needs: Sequence[Need]) -> Vectors:
        """For each FAQ, how surely the most telling word of the question points to it."""
        sureness = np.zeros(len(self.documents), np.float32)
        for word, share in (m for need in needs if not need.is_vague for m in need.matches.items()):
            uses = self._uses.get(word, Counter())
            total = uses.total() + 1
            for label, count in uses.items():
                sureness[label] = max(sureness[label], share * count / total)
        return sureness

    def _place(self, meanings: Vectors, counts: Vectors) -> Vectors:
        parts = [meanings * (1 - _SPELLING) ** 0.5, _unit(counts * self._rarity) * _SPELLING**0.5]
        return np.hstack(parts).astype(np.float32)


def _ridge(points: Vectors, targets: Vectors) -> Vectors:
    """Solved on the shorter side, so the work stops growing cubically with the phrasings."""
    few = len(points) < points.shape[1]
    gram = points @ points.T if few else points.T @ points
    gram[np.diag_indices_from(gram)] += _RIDGE
    solved = np.linalg.solve(gram, targets if few else points.T @ targets)
    return (points.T @ solved if few else solved).astype(np.float32)


def _unit(rows: Vectors) -> Vectors:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)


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
