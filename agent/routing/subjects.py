"""Whether a message is about a subject that guidance.md hands over, without a model.

Customers seldom use the owner's words: "we'd like to stock your range" is about "wholesale". So
both are placed among the known subjects in `examples/subjects/`, and compared there. Each `.txt`
has a subject's names on its first line, and then messages that bring it up.
"""

import math
import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from threading import Condition
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from agent.routing.instructions import InstructionReader, Subject
from agent.routing.router import EXAMPLES
from agent.text.classifier import load_group_classifier, read_examples
from kb.embedding import Embedder, Vectors, unit
from kb.search.words import terms

Trades = Mapping[str, Mapping[str, list[str]]]
EVERYDAY = "everyday"

# For `Subjects.features`, from `python -m bench.fit_escalation`.
_WEIGHTS = np.array([6.9, 15.8, -16.7, 2.7, -6.2])
_OWN_WORDS, _PER_OWN_WORDS = 0.6, 30
_ONLY_ONE = 0.25
_NAMED_FROM = 0.25
_FAINT = 0.02
_NEIGHBOURS = 3
_MOST_WORDS = 14
_MOST_PLACED = 4096  # more than a guidance.md can name, since each message asks for them all


class _Placed(NamedTuple):
    vector: Vectors  # of the owner's words
    shares: Vectors  # of each known subject
    typical: Vectors  # what a message about it is like
    examples: NDArray[np.bool_]  # which are of the known subjects that it names
    rivals: NDArray[np.bool_]  # which are the bot's own work


class Subjects:
    def __init__(self, embedder: Embedder, cache_dir: Path, trades: Trades) -> None:
        """Blocks: for some seconds the first time, and not noticeably once `cache_dir` is warm."""
        self._embedder = embedder
        intents, names = read_examples(EXAMPLES), []
        known: dict[str, list[str]] = {}
        self._own_work: dict[str, set[str]] = {}
        for label, (heading, *messages) in read_examples(EXAMPLES / "subjects").items():
            # A subject that is also one of the router's, such as a lost parcel, has its examples.
            known[label] = [*heading.split("; "), *messages, *intents.get(label, ())]
            names += heading.split("; ")
            if label in intents and "." not in label:
                self._own_work[label] = terms(heading)
        others = intents.keys() - known.keys() - {"human"}
        everyday = [text for label in sorted(others) for text in intents[label]]
        for trade, subjects in trades.items():
            everyday += subjects[EVERYDAY]
            known |= {f"{trade}: {n}": [n, *said] for n, said in subjects.items() if n != EVERYDAY}
        self._labels = list(known)
        self._groups = load_group_classifier(embedder, list(known.values()), everyday, cache_dir)
        self._is_routed = np.array([label in intents for label in known])
        self._placed = lru_cache(maxsize=_MOST_PLACED)(self._place)
        self._reader = InstructionReader(embedder, cache_dir, names)
        self._known: LRUCache[str, list[Subject]] = LRUCache(2)
        # With the condition, messages that arrive together share one reading.
        self.handed_over = cached(self._known, key=str, condition=Condition())(self._read)

    def has_read(self, guidance: str) -> bool:
        """If not, `handed_over` may block for seconds."""
        return guidance in self._known

    def named_in(self, guidance: str) -> dict[str, list[str]]:
        """Each of the owner's phrases, with the known subjects that it names."""
        phrases = (phrase for each in self.handed_over(guidance) for phrase in each.phrases)
        return {
            phrase: [self._labels[at] for at in np.flatnonzero(self._shares(phrase) > _NAMED_FROM)]
            for phrase in phrases
        }

    def log_odds(self, text: str, subjects: Sequence[Subject]) -> list[float]:
        """That it is about each of them."""
        vector = self._embedder.embed_query(text)
        # The weights are fitted to messages that avoid the owner's words, so those count extra.
        own_words = np.array([self._placed(each).vector @ vector for each in subjects]) - _OWN_WORDS
        odds = np.dot(self.features(text, subjects), _WEIGHTS) + _PER_OWN_WORDS * own_words.clip(0)
        return list(map(float, odds))

    def features(self, text: str, subjects: Sequence[Subject]) -> list[list[float]]:
        vector = self._embedder.embed_query(text)
        shares, nearness = self._groups.place(vector)
        # A few words are near to anything that has one of them.
        length = math.log(min(len(text.split()), _MOST_WORDS) or 1)
        return [
            [
                np.sqrt(shares @ placed.shares / np.sqrt(placed.shares @ placed.shares + _FAINT)),
                # An untypical message, such as a Spanish one, may still be just like one example.
                (nearness[placed.examples] - _ONLY_ONE).max(initial=float(placed.typical @ vector)),
                np.partition(nearness[placed.rivals], -_NEIGHBOURS)[-_NEIGHBOURS:].mean(),
                length,
                1,
            ]
            for placed in map(self._placed, subjects)
        ]

    def _read(self, guidance: str) -> list[Subject]:
        subjects = self._reader.subjects(guidance)
        for subject in subjects:
            self._placed(subject)  # the other slow part of a first message
        return subjects

    def _place(self, subject: Subject) -> _Placed:
        vector = self._embedder.embed_query(subject.clause)
        shares = np.max([self._shares(said) for said in (subject.clause, *subject.phrases)], axis=0)
        is_named, groups = shares > _NAMED_FROM, self._groups.groups
        return _Placed(
            vector=vector,
            shares=shares,
            typical=unit(shares**2 @ self._groups.centres + _FAINT * vector),
            examples=np.append(is_named, False)[groups],
            rivals=np.append(self._is_routed & ~is_named, True)[groups],
        )

    def _shares(self, phrase: str) -> Vectors:
        shares, _ = self._groups.place(self._embedder.embed_query(phrase))
        # The bot's own work is given up only if named plainly: not for "refunds over $500".
        for label, own in self._own_work.items():
            shares[self._labels.index(label)] *= terms(phrase) <= own
        return shares


def read_trades() -> Trades:
    """For each trade, messages about its own subjects, and EVERYDAY ones."""
    return tomllib.loads((EXAMPLES / "subjects" / "trades.toml").read_text("utf-8"))
