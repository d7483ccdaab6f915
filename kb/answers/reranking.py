"""Where the search is in doubt, a language model reads the likeliest excerpts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from kb.answers.question import Question, questions_in
from kb.answers.reply import sentence_scores
from kb.answers.sections import may_answer
from kb.answers.snapshot import Snapshot
from kb.embedding import Vectors
from kb.search.chunks import Chunk
from kb.search.index import Hit
from kb.sentences import prose

ReadPair = Callable[[str, str], Vectors]
"""For a question and a text, the model's state on reading one beside the other."""

_MOST_READ, _LEAST_READ = 12, 2
_EXCERPT = 260
"""In characters. A reading costs by the word, and a long section's other subjects blur it."""
_PER_SCORE = 10.0
"""The log-odds by which an excerpt falls behind the best of its section, for each of its score."""
_HOPELESS, _FAR_BEHIND, _BEYOND_DOUBT = -8.5, 9.0, 4.0
"""In log-odds."""

WEIGHTS_FILE = Path(__file__).with_name("reranking_weights.txt")
WEIGHTS = np.loadtxt(WEIGHTS_FILE)
"""One for each of `features_of`, from `python -m bench.fit_search`."""


@dataclass(frozen=True)
class Excerpt:
    """A paragraph, or a part of a long one."""

    hit: Hit
    places: tuple[int, ...]
    behind: float
    """How much worse it fits the question than the best of its section."""

    @property
    def odds(self) -> float:
        return self.hit.odds - _PER_SCORE * self.behind

    @property
    def text(self) -> str:
        chunk = self.hit.chunk
        sentences = (chunk.sentences[at] for at in self.places)
        return prose([chunk.title.replace(" › ", ": "), *sentences])


def is_beyond_doubt(hit: Hit) -> bool:
    return hit.odds >= _BEYOND_DOUBT


def in_doubt(snapshot: Snapshot, question: Question, hits: Sequence[Hit]) -> list[Hit]:
    """The sections that are worth reading. None, if the search is sure one way or the other."""
    # A lone word is no question, and the model says yes to any text that has it.
    if " " not in question.said:
        return []
    hopeful = (hit for hit in hits if hit.odds > _HOPELESS and may_answer(snapshot, question, hit))
    likely = list(islice(hopeful, _MOST_READ))
    if not likely or not is_beyond_doubt(likely[0]):
        return likely
    has_a_rival = any(hit.odds > 0 for hit in likely[1:])
    return likely if has_a_rival or _parts(likely[0].chunk)[1:] else []


def excerpts_of(question: Question, hits: Sequence[Hit]) -> list[Excerpt]:
    """The likeliest first."""
    excerpts = []
    for hit in hits:
        scores = sentence_scores(hit, question.query.keywords)
        for places in _parts(hit.chunk):
            excerpts.append(Excerpt(hit, places, max(scores) - max(scores[at] for at in places)))
    near = (each for each in excerpts if each.odds > max(_HOPELESS, hits[0].odds - _FAR_BEHIND))
    return sorted(near, key=lambda each: -each.odds)[:_MOST_READ]


def features_of(question: Question, excerpt: Excerpt, read_pair: ReadPair) -> Vectors:
    # The model takes a remark for a question too, and finds it answered by any text on its subject.
    is_remark = not questions_in(question.text)
    odds, features = excerpt.hit.odds, excerpt.hit.features
    searched = [
        odds,
        excerpt.behind,
        is_remark,
        features.own,
        features.other,
        features.hinted,
        features.base,
    ]
    return np.concatenate([searched, read_pair(question.text, excerpt.text)])


def reranked(question: Question, hits: Sequence[Hit], read_pair: ReadPair) -> list[Hit]:
    """The sections that were read, each with the odds of its best excerpt, likeliest first."""
    read: list[Hit] = []
    for excerpt in excerpts_of(question, hits):
        odds = float(features_of(question, excerpt, read_pair) @ WEIGHTS)
        read.append(replace(excerpt.hit, odds=odds, lead=excerpt.places))
        if len(read) >= _LEAST_READ and any(map(is_beyond_doubt, read)):
            break
    best: dict[Chunk, Hit] = {}
    for hit in sorted(read, key=lambda hit: -hit.odds):
        best.setdefault(hit.chunk, hit)
    return list(best.values())


def _parts(chunk: Chunk) -> list[tuple[int, ...]]:
    """Each paragraph is cut evenly, and a sentence goes to the part in which its middle falls."""
    parts: dict[tuple[int, int], list[int]] = {}
    for paragraph, places in groupby(range(len(chunk.sentences)), chunk.paragraphs.__getitem__):
        lengths = {at: len(chunk.sentences[at]) for at in places}
        total, before = sum(lengths.values()) + 1, 0
        for at, length in lengths.items():
            part = (before + length // 2) * math.ceil(total / _EXCERPT) // total
            parts.setdefault((paragraph, part), []).append(at)
            before += length
    return list(map(tuple, parts.values()))
