"""Matches a question to the FAQ whose `also_asked` phrasings it resembles."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kb.embedding import Vectors, unit
from kb.reading.documents import Document
from kb.search.chunks import Prepared
from kb.search.lexicon import Keyword
from kb.search.words import STOP, terms

VERDICT = re.compile(r"(?i)(?:yes|no|nope|sure|absolutely|of course|not yet|we do)\s*[,.!–—-]")
_YES_OR_NO = re.compile(r"(?i)(?:do|does|can|could|is|are|am|will|would|may|should)\b")
_BUCKETS = 1024
_SPELLING = 0.3
_RIDGE = 0.2
_ENOUGH_FAQS = 15
_USUAL_LENGTHS = 3, 9
_FEW_PHRASINGS = 6
_SALIENT = 0.3


class FaqFeatures(NamedTuple):
    """What speaks for or against the likeliest FAQ."""

    vote: float
    margin: float
    """Its lead over the next FAQ."""
    nearest: float
    """The cosine to its nearest phrasing."""
    phrasings: float
    """The log of their number: one of many is near by chance."""
    wordiness: float
    """The log of the length of all phrasings: terse ones resemble a whole sentence less."""
    faqs: float
    """The log of their number: a few answer only a few of all messages.

    That is no reason to doubt a question that is wholly in the FAQ's own words.
    """
    base: float = 1.0


# For the log-odds of a right answer, from `python -m bench.fit_search`.
WEIGHTS = FaqFeatures(
    vote=6.5, margin=1.7, nearest=2.8, phrasings=-0.4, wordiness=-1.7, faqs=1.2, base=-0.4
)


@dataclass(frozen=True)
class Match:
    faq: Prepared
    features: FaqFeatures
    verbatim: bool
    other_case: bool
    """Its "Yes" to PayPal would mislead someone who asks about bitcoin."""

    @property
    def odds(self) -> float:
        return math.inf if self.verbatim else float(np.dot(self.features, WEIGHTS))


class Taught:
    """A ridge regression on the phrasings' meaning and spelling.

    It discounts what several FAQs share and falls to zero away from all of them. It has a closed
    form, so a changed FAQ is relearned in milliseconds.
    """

    def __init__(self, documents: Sequence[Prepared]) -> None:
        self.faqs = faqs = [each for each in documents if each.phrasings and each.chunks]
        if not faqs:
            return
        self._uses = [Counter(t for text in faq.phrasings for t in terms(text)) for faq in faqs]
        lengths = [len(text.split()) for faq in faqs for text in faq.phrasings]
        self._wordiness = math.log1p(np.clip(np.mean(lengths), *_USUAL_LENGTHS))
        counts = np.array([_letter_groups(text) for faq in faqs for text in faq.phrasings])
        self._rarity = 1 + np.log((1 + len(counts)) / (1 + counts.sum(axis=0)))
        meanings = np.concatenate([faq.phrasing_vectors for faq in faqs], dtype=np.float32)
        sizes = np.array([len(faq.phrasings) for faq in faqs])
        targets = np.repeat(np.eye(len(faqs), dtype=np.float32), sizes, axis=0)
        # Every FAQ weighs the same, or one with sixty phrasings would drown one with three.
        say = np.sqrt(targets @ (sizes.mean() / sizes), dtype=np.float32)[:, None]
        self._weights = _ridge(say * self._place(meanings, counts), say * targets)

    def match(
        self,
        said: str,
        vector: Vectors,
        keywords: Sequence[Keyword],
        barred: Container[Document] = (),
    ) -> Match:
        """The likeliest FAQ, however unlikely. There must be one."""
        votes = self._place(vector, _letter_groups(said)) @ self._weights
        allowed = [at for at, faq in enumerate(self.faqs) if faq.document not in barred]
        verbatim = [at for at in allowed if said in self.faqs[at].phrasings]
        best = max(verbatim or allowed, key=lambda at: votes[at])
        faq, uses = self.faqs[best], self._uses[best]
        known = set(uses).union(*(chunk.terms for chunk in faq.chunks))
        new = [each for each in keywords if each.term not in known and each.weight > _SALIENT]
        shares = any(each.term in uses for each in keywords)
        features = FaqFeatures(
            vote=votes[best],
            margin=votes[best] - votes[[at for at in allowed if at != best]].max(initial=0),
            nearest=(faq.phrasing_vectors.astype(np.float32) @ vector).max(),
            phrasings=math.log(len(faq.phrasings)),
            wordiness=self._wordiness,
            faqs=0 if shares and not new else math.log(min(len(votes) / _ENOUGH_FAQS, 1)),
        )
        misses = any(term[:5] not in said.replace(" ", "") for term in _particulars(faq, uses))
        return Match(faq, features, bool(verbatim), bool(new) and misses and not verbatim)

    def _place(self, meanings: Vectors, counts: Vectors) -> Vectors:
        parts = (meanings, 1 - _SPELLING), (unit(counts * self._rarity), _SPELLING)
        return np.hstack([part * share**0.5 for part, share in parts], dtype=np.float32)


def _particulars(faq: Prepared, uses: Counter[str]) -> list[str]:
    """The words of its title that a narrow FAQ repeats most. A broad FAQ has none."""
    titled = terms(faq.document.title)
    most = max((uses[term] for term in titled), default=0)
    answers = (chunk.sentences[0] for chunk in faq.chunks[:1])
    says_yes = _YES_OR_NO.match(faq.document.title) or any(map(VERDICT.match, answers))
    insists = len(faq.phrasings) <= _FEW_PHRASINGS and 2 * most > len(faq.phrasings)
    often = max(min(most, len(faq.phrasings) // 2 + 1), 2)
    return [term for term in titled if uses[term] >= often] if says_yes or insists else []


def _ridge(points: Vectors, targets: Vectors) -> Vectors:
    """Solved on the shorter side, so the work stops growing cubically with the phrasings."""
    few = len(points) < points.shape[1]
    gram = points @ points.T if few else points.T @ points
    gram[np.diag_indices_from(gram)] += _RIDGE
    solved = np.linalg.solve(gram, targets if few else points.T @ targets)
    return (points.T @ solved if few else solved).astype(np.float32)


def _letter_groups(said: str) -> Vectors:
    """Runs of three and four letters, which a typo leaves mostly intact. Digits are all alike."""
    present = np.zeros(_BUCKETS, np.float32)
    for word in (re.sub(r"\d", "0", f" {word} ") for word in said.split() if word not in STOP):
        groups = (word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1))
        present[[zlib.crc32(group.encode()) % _BUCKETS for group in groups]] = 1
    return present
