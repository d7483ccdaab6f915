"""Matches a question to the FAQ whose `also_asked` phrasings it resembles."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kb.embedding import DIMENSIONS, Vectors
from kb.reading.documents import Document
from kb.search.entries import Prepared
from kb.search.query import Need
from kb.search.words import facts_in, terms, tokens

_BUCKETS = 2048
_NEIGHBOURS = 64
_SPELLING = 0.3
_NOISE = 0.3
_COVERAGE = 0.1
_THRESHOLD = 0.38
_WELL_TAUGHT = 5


@dataclass(frozen=True, slots=True)
class Lesson:
    document: Document
    confidence: float
    coverage: float
    """The share of the question's words that the FAQ or its phrasings use."""

    @property
    def answers(self) -> bool:
        # A few phrasings show too little of a question's range for likeness alone to be trusted.
        trusted = len(self.document.settings.also_asked) >= _WELL_TAUGHT or self.coverage >= 0.55
        return trusted and self.confidence >= _THRESHOLD


class Taught:
    """Ridge regression over the nearest phrasings, so there is nothing to train on a change.

    Unlike the nearest phrasing alone, it discounts what several FAQs share, and it falls to
    zero away from all of them.
    """

    def __init__(self, documents: Sequence[Prepared]) -> None:
        taught = [each for each in documents if each.phrasings]
        self._documents = [each.document for each in taught]
        self._labels = np.array([n for n, each in enumerate(taught) for _ in each.phrasings])
        self._terms = [
            set().union(
                *(terms(text) | facts_in(text) for text in each.phrasings),
                *(entry.terms for entry in each.entries),
            )
            for each in taught
        ]
        counts = np.array(
            [_letter_groups(tokens(text)) for each in taught for text in each.phrasings], np.float32
        ).reshape(-1, _BUCKETS)
        self._rarity = 1 + np.log((1 + len(counts)) / (1 + counts.sum(axis=0)))
        nothing = np.empty((0, DIMENSIONS), np.float32)
        meanings = np.concatenate([nothing, *(each.phrasing_vectors for each in taught)])
        self._points = self._place(meanings, counts)

    def match(self, vector: Vectors, words: list[str], needs: Sequence[Need]) -> Lesson | None:
        """The likeliest FAQ, however unlikely; None if the shop has taught none."""
        if not self._documents:
            return None
        likeness = self._points @ self._place(vector[None], _letter_groups(words)[None])[0]
        near = np.argsort(-likeness)[:_NEIGHBOURS]
        between = self._points[near] @ self._points[near].T + _NOISE * np.eye(len(near))
        votes = np.bincount(self._labels[near], np.linalg.solve(between, likeness[near]))
        best = int(votes.argmax())
        coverage = _coverage(needs, self._terms[best])
        confidence = (1 - _COVERAGE) * float(votes[best]) + _COVERAGE * coverage
        return Lesson(self._documents[best], confidence, coverage)

    def _place(self, meanings: Vectors, counts: Vectors) -> Vectors:
        spelling = counts * self._rarity
        spelling /= np.linalg.norm(spelling, axis=1, keepdims=True) + 1e-9
        parts = [meanings * (1 - _SPELLING) ** 0.5, spelling * _SPELLING**0.5]
        return np.hstack(parts).astype(np.float32)


def _coverage(needs: Sequence[Need], known: set[str]) -> float:
    met = sum(
        need.weight * max((share for t, share in need.matches.items() if t in known), default=0)
        for need in needs
    )
    return met / sum(need.weight for need in needs) if needs else 0.5


def _letter_groups(words: list[str]) -> Vectors:
    """Runs of three and four letters, which a typo leaves mostly intact."""
    present = np.zeros(_BUCKETS, np.float32)
    for word in (f" {word} " for word in words):
        groups = (word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1))
        present[[zlib.crc32(group.encode()) % _BUCKETS for group in groups]] = 1
    return present
