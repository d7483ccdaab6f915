"""Matches a question to the FAQ whose `also_asked` phrasings it resembles."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from kb.embedding import Vectors, unit
from kb.search.chat import essence
from kb.search.english import STOP
from kb.search.entries import Prepared
from kb.search.faq import Faq
from kb.search.lesson import Lesson, Signs
from kb.search.query import Need
from kb.search.words import tokens
from kb.topics.model import load_topics

_BUCKETS = 1024
_MEANING, _TOPIC, _SPELLING = 0.47, 0.38, 0.15
_RIDGE = 0.2
_USUAL_LENGTHS = 3, 9
_ENOUGH_FAQS = 15
_SWAPPED = 0.3


class Taught:
    """A ridge regression on the phrasings' meaning, usual subject and spelling.

    It discounts what several FAQs share and falls to zero away from all of them. It has a closed
    form, so a changed FAQ is relearned in milliseconds.
    """

    def __init__(self, documents: Sequence[Prepared]) -> None:
        self._faqs = faqs = [Faq(each) for each in documents if each.phrasings]
        self.faqs = {faq.document.path: faq for faq in faqs}
        texts = (text for faq in faqs for text in faq.phrasings)
        self.vocabulary = dict.fromkeys(word for text in texts for word in tokens(text))
        if not faqs:
            return
        self._verbatim: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for label, faq in enumerate(faqs):
            for text in faq.document.settings.also_asked:
                self._verbatim[tuple(essence(text))].add(label)
        users = Counter(term for faq in faqs for term in faq.uses)
        self._shared = {term for term, count in users.items() if count > 2}
        said = [words for faq in faqs for words in faq.essences]
        self._wordiness = np.log1p(np.clip(np.mean(list(map(len, said))), *_USUAL_LENGTHS))
        counts = np.array([_letter_groups(words) for words in said])
        self._rarity = 1 + np.log((1 + len(counts)) / (1 + counts.sum(axis=0)))
        meanings = np.concatenate([faq.meanings for faq in faqs])
        topics = np.concatenate([faq.topics for faq in faqs])
        sizes = np.array([len(faq.phrasings) for faq in faqs])
        targets = np.repeat(np.eye(len(faqs), dtype=np.float32), sizes, axis=0)
        # Every FAQ weighs the same, or one with sixty phrasings would drown one with three.
        say = np.sqrt(targets @ (sizes.mean() / sizes), dtype=np.float32)[:, None]
        self._weights = _ridge(say * self._place(meanings, topics, counts), say * targets)

    def match(self, vector: Vectors, words: list[str], needs: Sequence[Need]) -> Lesson:
        """The likeliest FAQ, however unlikely. Needs at least one of `faqs`."""
        topics = load_topics().of([words], vector[None])[0]
        votes = self._place(vector, topics, _letter_groups(words)) @ self._weights
        verbatim = self._verbatim.get(tuple(words), ()) if words else ()
        best = max(verbatim or range(len(votes)), key=lambda label: votes[label])
        faq = self._faqs[best]
        narrow, accounted = faq.is_narrow(self._shared), faq.accounts_for(needs)
        signs = Signs(
            vote=votes[best],
            nearest=(faq.meanings @ vector + faq.topics @ topics).max() / 2,
            named=faq.named(needs),
            swapped=faq.swapped(needs),
            accounted=accounted,
            empty=all(need.term.isdigit() for need in needs),
            familiar=topics.max() ** 2,
            phrasings=np.log(len(faq.phrasings)),
            wordiness=0 if narrow else self._wordiness,
            faqs=0 if accounted else np.log(min(len(votes) / _ENOUGH_FAQS, 1)),
        )
        return Lesson(faq, narrow, signs, faq.coverage(needs), bool(verbatim))

    def is_swapped(self, faq: Faq, needs: Sequence[Need]) -> bool:
        """The question is about another case than this FAQ's."""
        return faq.is_narrow(self._shared) and faq.swapped(needs) > _SWAPPED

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


def _letter_groups(words: list[str]) -> Vectors:
    """Runs of three and four letters, which a typo leaves mostly intact. Digits are all alike."""
    present = np.zeros(_BUCKETS, np.float32)
    for word in (re.sub(r"\d", "0", f" {word} ") for word in words if word not in STOP):
        groups = (word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1))
        present[[zlib.crc32(group.encode()) % _BUCKETS for group in groups]] = 1
    return present
