"""A closer look at the best sentences of one product's page, which all resemble each other."""

import re
from dataclasses import replace
from itertools import pairwise

from kb.answers.question import Question
from kb.answers.shelf import Shelf
from kb.search.index import Hit
from kb.search.words import stem, terms

_PHRASING, _AGREEMENT, _ECHO = 0.5, 0.4, 0.3
_FEWEST_PAIRS = 3
# Pages often carry reviews and buyers' answers, which count for less than a plain statement.
_DOUBTS = (
    (re.compile(r"(?i)\b(?:i (?:think|believe|guess)|maybe|probably|not sure|no idea)\b"), 0.15),
    (re.compile(r"(?i)\b(?:i|my|me)\b"), 0.05),
)
_CONDITION, _UNASKED = re.compile(r"(?i)if ([^,]+),"), 0.1


def reranked(shelf: Shelf, question: Question, hits: list[Hit]) -> list[Hit]:
    """The page keeps its place among other documents: only its own sentences change places."""
    entries = shelf.entries
    own = [h for h in hits if entries[h.row].product and shelf.about[h.row] == question.products]
    if len(own) < 2:
        return hits
    phrasing, name = _pairs(question.said), terms(question.products[0].name)
    asked = {found for need in question.beyond("") for found in need.matches}
    scores = []
    for hit, agreement in zip(own, shelf.index.agreement([h.row for h in own]), strict=True):
        entry = entries[hit.row]
        shared = len(phrasing & _pairs(entry.text)) / max(len(phrasing), _FEWEST_PAIRS)
        # A sentence that mostly repeats the product's name is about it, and says little.
        echo = len(name.intersection(entry.terms) - asked) / max(len(entry.terms), 1)
        gain = _PHRASING * shared + _AGREEMENT * agreement - _ECHO * echo
        scores.append(hit.score + gain - _doubt(entry.text, asked))
    shift = own[0].score - max(scores)
    moved = {hit: replace(hit, score=score + shift) for hit, score in zip(own, scores, strict=True)}
    return sorted((moved.get(hit, hit) for hit in hits), key=lambda hit: -hit.score)


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(map(stem, re.findall(r"[^\W_]+", text.casefold()))))


def _doubt(sentence: str, asked: set[str]) -> float:
    statement = sentence.partition(". ")[0]
    doubt = sum(weight for pattern, weight in _DOUBTS if pattern.search(statement))
    # "If rust appears, season it again" is for someone who asks about rust.
    condition = _CONDITION.match(sentence)
    return doubt + (_UNASKED if condition and asked.isdisjoint(terms(condition[1])) else 0.0)
