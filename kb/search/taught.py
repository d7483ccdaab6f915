"""Matches a question to the FAQ whose `also_asked` phrasings it resembles."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kb.embedding import DIMENSIONS, Vectors
from kb.reading.documents import Document
from kb.search.entries import Prepared
from kb.search.query import Need
from kb.search.words import term, terms, tokens

_BUCKETS = 2048
_SPELLING, _RIDGE = 0.3, 0.3
_GIST, _KEYWORD = 0.4, 0.25
_THRESHOLD, _CERTAIN = 0.75, 1.0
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
        return self.confidence >= (_THRESHOLD if trusted else _CERTAIN)


class Taught:
    """Three votes: a ridge regression, each FAQ's average meaning, and words that only it uses.

    The regression discounts what several FAQs share and falls to zero away from all of them.
    It has a closed form, so a changed FAQ is relearned in milliseconds.
    """

    def __init__(self, documents: Sequence[Prepared]) -> None:
        taught = [each for each in documents if each.phrasings]
        self.documents = [each.document for each in taught]
        self._uses: dict[str, Counter[int]] = defaultdict(Counter)
        if not taught:
            return
        examples = [(label, text) for label, each in enumerate(taught) for text in each.phrasings]
        self._terms = [{t for entry in each.entries for t in entry.terms} for each in taught]
        for label, text in examples:
            self._terms[label] |= terms(text)
            for word in terms(text):
                self._uses[word][label] += 1
        counts = np.array([_letter_groups(tokens(text)) for _, text in examples])
        self._rarity = 1 + np.log((1 + len(counts)) / (1 + counts.sum(axis=0)))
        meanings = np.concatenate([each.phrasing_vectors for each in taught], dtype=np.float32)
        targets = np.eye(len(taught), dtype=np.float32)[[label for label, _ in examples]]
        self._weights = _ridge(self._place(meanings, counts), targets)
        self._gists = _unit(targets.T @ meanings).reshape(-1, DIMENSIONS)

    def match(self, vector: Vectors, words: list[str], needs: Sequence[Need]) -> Lesson:
        """The likeliest FAQ, however unlikely. Needs at least one of `documents`."""
        votes = self._place(vector[None], _letter_groups(words)[None])[0] @ self._weights
        votes += _GIST * (self._gists @ vector) + _KEYWORD * self._keywords(needs)
        best = int(votes.argmax())
        return Lesson(self.documents[best], float(votes[best]), _coverage(needs, self._terms[best]))

    def _keywords(self, needs: Sequence[Need]) -> Vectors:
        """For each FAQ, how surely the most telling word of the question points to it."""
        sureness = np.zeros(len(self.documents), np.float32)
        for word, share in (match for need in needs for match in need.matches.items()):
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


def _coverage(needs: Sequence[Need], known: set[str]) -> float:
    needs = [need for need in needs if not need.is_kind or need.term == term("price")]
    met = sum(
        need.weight * max((share for t, share in need.matches.items() if t in known), default=0)
        for need in needs
    )
    return met / sum(need.weight for need in needs) if needs else 1.0


def _letter_groups(words: list[str]) -> Vectors:
    """Runs of three and four letters, which a typo leaves mostly intact."""
    present = np.zeros(_BUCKETS, np.float32)
    for word in (f" {word} " for word in words):
        groups = (word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1))
        present[[zlib.crc32(group.encode()) % _BUCKETS for group in groups]] = 1
    return present
