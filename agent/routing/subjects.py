"""Whether a message is about a subject that guidance.md hands over, without a model.

Customers seldom use the owner's words: "we'd like to stock your range" is about "wholesale". So
both are placed among the known subjects in `examples/subjects/`, and compared there. Each `.txt`
has a subject's names on its first line, and then messages that bring it up.
"""

import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.routing.instructions import InstructionReader, Subject
from agent.routing.router import EXAMPLES
from agent.text.classifier import load_placer, read_examples
from kb.embedding import Embedder, Vectors, unit
from kb.search.words import terms

Trades = Mapping[str, Mapping[str, list[str]]]
EVERYDAY = "everyday"

# For `Subjects.signs`, from `python -m bench.fit_escalation`.
_WEIGHTS = np.array([7.1, 15.5, 1.0, -17.0, 2.8, -6.3])
_NAMED_FROM = 0.25
_FAINT = 0.02
_NEIGHBOURS = 3
_MOST_WORDS = 14


class _Placed(NamedTuple):
    vector: Vectors  # of the owner's words
    shares: Vectors  # of each known subject
    typical: Vectors  # what a message about it is like
    is_rival: Vectors  # 1 for each example that is the bot's own work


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
        self._placer = load_placer(embedder, list(known.values()), everyday, cache_dir)
        self._is_routed = np.array([label in intents for label in known])
        self._placed = lru_cache(maxsize=256)(self._place)
        self.handed_over = lru_cache(maxsize=2)(
            InstructionReader(embedder, cache_dir, names).subjects
        )

    def named_in(self, guidance: str) -> dict[str, list[str]]:
        """Each of the owner's phrases, with the known subjects that it names."""
        phrases = (phrase for each in self.handed_over(guidance) for phrase in each.phrases)
        return {
            phrase: [self._labels[at] for at in np.flatnonzero(self._shares(phrase) > _NAMED_FROM)]
            for phrase in phrases
        }

    def log_odds(self, text: str, subjects: Sequence[Subject]) -> list[float]:
        """That it is about each of them."""
        return [float(row @ _WEIGHTS) for row in self.signs(text, subjects)]

    def signs(self, text: str, subjects: Sequence[Subject]) -> list[list[float]]:
        vector = self._embedder.embed_query(text)
        shares, nearness = self._placer.shares(vector), self._placer.vectors @ vector
        return [
            [
                np.sqrt(shares @ placed.shares / np.sqrt(placed.shares @ placed.shares + _FAINT)),
                placed.typical @ vector,
                placed.vector @ vector,
                np.partition(nearness * placed.is_rival, -_NEIGHBOURS)[-_NEIGHBOURS:].mean(),
                # A few words are near to anything that has one of them.
                np.log(np.clip(len(text.split()), 1, _MOST_WORDS)),
                1,
            ]
            for placed in map(self._placed, subjects)
        ]

    def _place(self, subject: Subject) -> _Placed:
        vector = self._embedder.embed_query(subject.clause)
        shares = np.max([self._shares(said) for said in (subject.clause, *subject.phrases)], axis=0)
        is_rival = np.append(self._is_routed & (shares <= _NAMED_FROM), True)
        typical = unit(shares**2 @ self._placer.centres + _FAINT * vector)
        return _Placed(vector, shares, typical, is_rival[self._placer.groups].astype(np.float32))

    def _shares(self, phrase: str) -> Vectors:
        shares = self._placer.shares(self._embedder.embed_query(phrase))
        # The bot's own work is given up only if named plainly: not for "refunds over $500".
        for label, own in self._own_work.items():
            shares[self._labels.index(label)] *= terms(phrase) <= own
        return shares


def read_trades() -> Trades:
    """For each trade, messages about its own subjects, and EVERYDAY ones."""
    return tomllib.loads((EXAMPLES / "subjects" / "trades.toml").read_text("utf-8"))
