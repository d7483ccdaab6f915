"""One taught FAQ: its phrasings, and the words that set it apart from its usual subject."""

import re
from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from kb.search.chat import essence
from kb.search.entries import Prepared
from kb.search.query import Need
from kb.search.quotes import VERDICT
from kb.search.words import term, terms
from kb.topics.model import load_topics

_YES_OR_NO = re.compile(r"(?i)(?:do|does|can|could|is|are|am|will|would|may|should)\b")
# A word is ordinary once this share of all messages on the subject use it.
_ORDINARY, _UNSURPRISING = 0.25, 0.06
_FEW, _INSISTENT = 6, 0.25
_OFTEN, _MET = 1 / 3, 0.6


class Faq:
    def __init__(self, prepared: Prepared) -> None:
        self.document = prepared.document
        # The title is one more way to ask, and often the only one to use the proper term.
        titles = [entry.text for entry in prepared.entries[:1] if entry.is_heading]
        self.phrasings = [*prepared.phrasings, *titles]
        self.essences = [essence(text) for text in self.phrasings]
        vectors = prepared.phrasing_vectors, prepared.vectors[: len(titles)]
        self.meanings = np.concatenate(vectors, dtype=np.float32)
        self.topics = load_topics().of(self.essences, self.meanings)
        self._subject = (self.topics**2).mean(axis=0)
        self.uses = uses = Counter(t for text in self.phrasings for t in terms(text))
        self._terms = {t for entry in prepared.entries for t in entry.terms}.union(uses)
        self._particulars = {
            t: count / len(self.phrasings) * self._oddity(t, _ORDINARY) for t, count in uses.items()
        }
        self.title_terms = {t for title in titles for t in terms(title)}
        self._titled = {t: self._particulars[t] for t in self.title_terms}
        opening = [entry.text for entry in prepared.entries if not entry.is_heading][:1]
        self._is_yes_or_no = any(map(_YES_OR_NO.match, titles)) or any(map(VERDICT.match, opening))

    def is_narrow(self, shared: Container[str]) -> bool:
        """It answers for one case: for PayPal, say, and not for every way to pay.

        That is, it says yes or no, or its few phrasings repeat an unusual word of its title.
        `shared` are terms that many FAQs use, such as the name of what the shop sells.
        """
        own = (weight for t, weight in self._titled.items() if t not in shared and self.uses[t] > 1)
        insists = len(self.phrasings) <= _FEW and max(own, default=0) >= _INSISTENT
        return self._is_yes_or_no or insists

    def coverage(self, needs: Sequence[Need]) -> float:
        """The share of the question's words that the FAQ or its phrasings use."""
        needs = [need for need in needs if not need.is_kind or need.term == term("price")]
        met = sum(need.weight * self._meets(need) for need in needs)
        return met / sum(need.weight for need in needs) if needs else 1.0

    def named(self, needs: Sequence[Need]) -> float:
        """The share of its particulars that the question has. Sunday is near Saturday: no use."""
        said = sum(self._particulars.get(need.term, 0) for need in needs if not need.is_kind)
        return said / (sum(self._particulars.values()) or 1)

    def swapped(self, needs: Sequence[Need]) -> float:
        """How far the question lacks the title's particular, and has another."""
        said = {need.term: need.weight for need in needs if not need.is_kind}
        lacking = (weight for t, weight in self._titled.items() if t not in said)
        foreign = (said[t] * self._oddity(t, _UNSURPRISING) for t in said.keys() - self._terms)
        return max(lacking, default=0) * max(foreign, default=0)

    def accounts_for(self, needs: Sequence[Need]) -> bool:
        """The question has a subject, and no word that might name another case."""
        said = {need.term for need in needs if not (need.is_vague or need.is_kind)}
        return bool(said) and said <= self._terms

    def is_subject_of(self, needs: Sequence[Need]) -> bool:
        """The question has a word of its title, or one that many of its phrasings use."""
        often = (t for t, count in self.uses.items() if count >= _OFTEN * len(self.phrasings))
        subject = self.title_terms.union(often)
        said = (match for need in needs if not need.is_vague for match in need.matches.items())
        return any(t in subject and share >= _MET for t, share in said)

    def _meets(self, need: Need) -> float:
        return max((share for t, share in need.matches.items() if t in self._terms), default=0)

    def _oddity(self, word: str, ordinary: float) -> float:
        usage = load_topics().usage.get(word)
        return 1.0 if usage is None else max(1 - float(usage @ self._subject) / ordinary, 0)
