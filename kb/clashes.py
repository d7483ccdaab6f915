"""Sentences of an added document that another document seems to contradict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kb.catalogue.prices import MONEY, amount_of
from kb.checks import PERIOD, Finding, days_of
from kb.embedding import Vectors
from kb.search.chunks import Prepared
from kb.search.words import terms, tokens

# Cosines. Figures in the same unit already show that two sentences answer the same question.
_SAME_SUBJECT, _SAME_STATEMENT = 0.55, 0.6
_AS_NEAR = 0.1
_NEGATIONS = {"no", "not", "never", "cannot", "cant", "dont", "doesnt", "wont", "arent", "isnt"}
_WORKING = re.compile(r"(?i)\b(?:business|working) (?=days?\b)")
# Prices have a check of their own, and a notice is meant to overrule.
_LEFT_OUT = ("product", "promotion", "recall")


@dataclass(frozen=True)
class _Statement:
    path: str
    text: str
    before: str  # the sentence that an "it" may point to
    added: bool
    vector: Vectors

    @property
    def figures(self) -> dict[str, set[object]]:
        periods = PERIOD.finditer(_WORKING.sub("", self.text))
        amounts = (found["amount"] or found["number"] for found in MONEY.finditer(self.text))
        return {"days": set(map(days_of, periods)), "money": set(map(amount_of, amounts))}

    def words_shared_with(self, other: "_Statement") -> int:
        return len(terms(self.text) & terms(f"{other.before} {other.text}"))

    @property
    def denies(self) -> bool:
        return not _NEGATIONS.isdisjoint(tokens(self.text))


def clashes(documents: Sequence[Prepared]) -> Iterator[Finding]:
    """By likeness of meaning, so it can miss one. The shop's own files are not compared."""
    statements = [each for prepared in documents for each in _statements(prepared)]
    if not (added := [each for each in statements if each.added]):
        return
    vectors = np.array([each.vector for each in statements], np.float32)
    for new in added:
        likeness = vectors @ new.vector.astype(np.float32)
        near = np.flatnonzero(likeness >= _SAME_SUBJECT)
        others = [
            (statements[at], float(likeness[at]))
            for at in near[np.argsort(-likeness[near])]
            if statements[at].path != new.path
        ]
        if old := _contradicting(new, others):
            message = f"It says “{new.text[:150]}”, but {old.path} says “{old.text[:150]}”"
            yield Finding(new.path, message)


def _contradicting(new: _Statement, others: list[tuple[_Statement, float]]) -> _Statement | None:
    """Of the nearest with a figure in that unit, the one that shares most of its words counts.

    Express and standard shipping are about equally near to anything said of either.
    """
    for unit, figures in new.figures.items():
        alike = [(each, likeness) for each, likeness in others if figures and each.figures[unit]]
        nearest = [each for each, likeness in alike if likeness >= alike[0][1] - _AS_NEAR]
        old = max(nearest, key=new.words_shared_with, default=None)
        if old and not (figures <= old.figures[unit] or figures >= old.figures[unit]):
            return old
    for old, likeness in others[:1]:
        if likeness >= _SAME_STATEMENT and old.denies != new.denies:
            return old
    return None


def _statements(prepared: Prepared) -> Iterator[_Statement]:
    document, row = prepared.document, 0
    for chunk in prepared.chunks if document.kind not in _LEFT_OUT else ():
        row += len(chunk.meanings())
        first = row - len(chunk.sentences)  # its sentences are the last of its meanings
        for at, (before, text) in enumerate(pairwise(("", *chunk.sentences)), first):
            if not (chunk.is_on_goods or document.settings.products):
                yield _Statement(document.path, text, before, document.added, prepared.vectors[at])
