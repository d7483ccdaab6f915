"""Where the search is in doubt, a language model reads the likeliest quotes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kb.answers.exclusions import may_answer
from kb.answers.question import Question, questions_in
from kb.answers.quotes import best_of, paragraph_of, sentence_scores
from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.embedding import Vectors
from kb.search.chunks import Chunk
from kb.search.index import Hit

Judge = Callable[[str, str], Vectors]
"""For a question and a text, the log-odds that the text answers it, and the model's state."""

_MOST_READ, _MOST_LEADS = 6, 3
_CLOSE_SCORE = 0.3
_PER_SCORE = 6.0
"""The log-odds that the search gives for the cosine to a sentence on a product's own page."""
_HOPELESS, _FAR_BEHIND, _BEYOND_DOUBT, _UNREAD = -5.5, 6.0, 4.0, 3.0
"""In log-odds."""


WEIGHTS_FILE = Path(__file__).with_name("second_look_weights.txt")
WEIGHTS = np.loadtxt(WEIGHTS_FILE)
"""One for each of `signs_of`, from `python -m bench.fit_search`."""
_VERDICT = 0.2
"""Brings the verdict to the scale of the other signs, which the fit shrinks alike."""
_OF_THE_SEARCH = 6


def in_doubt(snapshot: Snapshot, question: Question, hits: Sequence[Hit]) -> list[Hit]:
    """The sections that are worth reading. None, if the search is sure one way or the other."""
    # A lone word is no question, and the model says yes to any text that has it.
    if not hits or " " not in question.said:
        return []
    least = max(_HOPELESS, hits[0].odds - _FAR_BEHIND)
    likely = [hit for hit in hits if hit.odds > least and may_answer(snapshot, question, hit)]
    return likely[:_MOST_READ] if likely and likely[0].odds < _BEYOND_DOUBT else []


def signs_of(question: Question, hit: Hit, judge: Judge) -> Vectors:
    return np.concatenate([_of_the_search(question, hit), _of_its_quote(question, hit, judge)])


def reranked(
    question: Question, hits: Sequence[Hit], doubted: Sequence[Hit], judge: Judge
) -> list[Hit]:
    """A section that is not read falls behind those that are."""
    search, model = np.split(WEIGHTS, [_OF_THE_SEARCH])
    read = {h.chunk: _of_its_quote(question, h, judge) @ model for h in doubted}
    unread = min(read.values()) - _UNREAD
    weighed = (
        replace(
            hit, odds=float(_of_the_search(question, hit) @ search + read.get(hit.chunk, unread))
        )
        for hit in hits
    )
    return sorted(weighed, key=lambda hit: -hit.odds)


def leads_in_doubt(question: Question, hits: Sequence[Hit]) -> dict[int, float]:
    """Where the best section is a product's list of separate facts, those that fit about equally.

    Each is a paragraph's best sentence, with its score.
    """
    if not (hits and hits[0].chunk.is_on_goods and hits[0].odds > 0):
        return {}
    scores, firsts = sentence_scores(hits[0], question.query.keywords), dict[int, int]()
    for at in sorted(range(len(scores)), key=lambda at: -scores[at]):
        firsts.setdefault(hits[0].chunk.paragraphs[at], at)
    close = [at for at in firsts.values() if scores[at] > max(scores) - _CLOSE_SCORE]
    return {at: scores[at] for at in close[:_MOST_LEADS] if len(close) > 1}


def led(question: Question, hit: Hit, leads: dict[int, float], judge: Judge) -> Hit:
    def odds(lead: int) -> float:
        reading = judge(question.text, _titled(hit.chunk, paragraph_of(hit.chunk, lead)))
        return _PER_SCORE * leads[lead] + float(_of_the_model(reading) @ WEIGHTS[_OF_THE_SEARCH:])

    return replace(hit, lead=max(leads, key=odds))


def _of_the_search(question: Question, hit: Hit) -> Vectors:
    # The model takes a remark for a question too, and finds it answered by any text on its subject.
    is_remark = not questions_in(question.text)
    signs = hit.signs
    return np.array([hit.odds, signs.own, signs.other, signs.hinted, is_remark, signs.base])


def _of_its_quote(question: Question, hit: Hit, judge: Judge) -> Vectors:
    """The model reads the sentences that the customer would get."""
    quoted = _titled(hit.chunk, sorted(best_of(hit, question.query.keywords)))
    return _of_the_model(judge(question.text, quoted))


def _of_the_model(reading: Vectors) -> Vectors:
    """Its state says more than its verdict, which is also "no" where the text's answer is no."""
    return np.concatenate([_VERDICT * reading[:1], reading[1:]])


def _titled(chunk: Chunk, chosen: Sequence[int]) -> str:
    return facts.prose([chunk.title.replace(" › ", ": "), *(chunk.sentences[at] for at in chosen)])
