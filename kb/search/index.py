"""Ranks every entry by meaning and by how much of the question its words account for."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kb.embedding import DIMENSIONS, Vectors
from kb.search.entries import Entry, Prepared
from kb.search.query import Need
from kb.search.words import heading_terms

Rows = NDArray[np.intp]

# How far a word counts when it is not in the sentence itself.
_IN_HEADING, _IN_SECTION = 0.85, 0.5
_COVERAGE_IN_RANK = 0.6
# Past this weight a question is telling a story, and no answer repeats all of it.
_BRIEF, _STORY = 2.0, 0.3
_SLIGHT = 0.5
_LENGTH, _FULL, _OPENING = 0.05, 120, 0.06
THRESHOLD = 0.62


@dataclass(frozen=True, slots=True)
class Hit:
    row: int
    score: float
    similarity: float
    coverage: float
    """The share of the question's weight that the entry accounts for."""

    @property
    def confidence(self) -> float:
        return self.coverage + 0.8 * (self.similarity - 0.4)

    @property
    def answers(self) -> bool:
        return self.confidence >= THRESHOLD


class Index:
    def __init__(self, documents: Sequence[Prepared]) -> None:
        self.entries: list[Entry] = [entry for each in documents for entry in each.entries]
        nothing = np.empty((0, DIMENSIONS), np.float32)
        self._vectors = np.concatenate([nothing, *(each.vectors for each in documents)])
        numbers: dict[tuple[str, int], int] = {}
        sections = [
            numbers.setdefault((entry.document.path, entry.section), len(numbers))
            for entry in self.entries
        ]
        self._section = np.array(sections, np.intp)
        self._sections = len(numbers)
        self._rows = _postings(entry.terms for entry in self.entries)
        headings = dict(zip(sections, (entry.headings for entry in self.entries), strict=True))
        known = {h: heading_terms(h) for h in set().union(*headings.values())}
        self._headed = _postings(set().union(*map(known.__getitem__, p)) for p in headings.values())
        self._prior = np.array([_prior(entry) for entry in self.entries], np.float32)

    def search(
        self, vector: Vectors, needs: Sequence[Need], bias: Vectors, limit: int = 8
    ) -> list[Hit]:
        """`bias` is added to each entry's score; minus infinity rules it out."""
        rows = np.flatnonzero(bias > -np.inf)
        few = len(rows) * 4 < len(bias)
        similarity = self._vectors[rows] @ vector if few else (self._vectors @ vector)[rows]
        coverage = self.coverage(needs)[rows]
        scores = similarity + _COVERAGE_IN_RANK * coverage + bias[rows] + self._prior[rows]
        best = np.argpartition(-scores, limit)[:limit] if len(rows) > limit else range(len(rows))
        hits = (
            Hit(int(rows[at]), float(scores[at]), float(similarity[at]), float(coverage[at]))
            for at in best
        )
        return sorted(hits, key=lambda hit: (-hit.score, hit.row))

    def coverage(self, needs: Sequence[Need]) -> Vectors:
        covered = np.zeros(len(self.entries), np.float32)
        total = 0.0
        for need in needs:
            weight = need.weight * (1.0 if need.is_kind else self._rarity(need.term))
            covered += weight * self.meets(need)
            total += weight
        expected = max(min(total, _BRIEF + _STORY * (total - _BRIEF)), _SLIGHT)
        return np.asarray(np.minimum(covered / expected, 1.0), np.float32)

    def meets(self, need: Need, *, alone: bool = False) -> Vectors:
        """How far each entry meets one need, from 0 to 1; `alone`, without its surroundings."""
        own = np.zeros(len(self.entries), np.float32)
        around = np.zeros(self._sections, np.float32)
        for term, share in need.matches.items():
            if (rows := self._rows.get(term)) is not None:
                own[rows] = np.maximum(own[rows], share)
                near = self._section[rows]
                around[near] = np.maximum(around[near], share * _IN_SECTION)
            if (headed := self._headed.get(term)) is not None:
                around[headed] = np.maximum(around[headed], share * _IN_HEADING)
        return own if alone else np.maximum(own, around[self._section])

    def agreement(self, rows: Sequence[int]) -> list[float]:
        """How like the others each entry is: what several sentences say is seldom an aside."""
        vectors = self._vectors[rows]
        return [float(likeness) for likeness in vectors @ vectors.mean(axis=0)]

    def rows_with(self, term: str) -> Rows:
        return self._rows.get(term, np.empty(0, np.intp))

    def _rarity(self, term: str) -> float:
        """1 for a word that the shop seldom uses, less for one that is on every page."""
        count = len(self.rows_with(term))
        return max(0.3, 1 - math.log1p(max(count - 2, 0)) / math.log(len(self.entries) + 50))


def _prior(entry: Entry) -> float:
    """A fragment looks like many questions and answers few. A page opens with its general rule."""
    length = 0.0 if entry.is_heading else _LENGTH * (min(len(entry.text), _FULL) / _FULL - 0.4)
    return length + (_OPENING if entry.section == 0 and not entry.product else 0.0)


def _postings(term_sets: Iterable[Iterable[str]]) -> dict[str, Rows]:
    rows: dict[str, list[int]] = {}
    for row, found in enumerate(term_sets):
        if not row % 500:
            time.sleep(0)  # replies go first
        for term in found:
            rows.setdefault(term, []).append(row)
    return {term: np.array(found, np.intp) for term, found in rows.items()}
