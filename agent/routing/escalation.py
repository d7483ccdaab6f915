"""Notices, in-process, a message that should reach a person at once."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

import numpy as np

from agent.routing.router import EXAMPLES
from agent.routing.subject_match import SubjectMatch
from agent.routing.subjects import Subjects
from agent.text.classifier import load_classifier, read_examples
from kb.embedding import Embedder
from kb.sentences import split_sentences
from tools.text import without_email, words

URGENT = ("danger", "legal", "anger", "possible_harm", "guidance")
"""The reasons for a hand-off that make it urgent, gravest first."""

# Missing an injury or a threat costs more than a needless card. Annoyance shades into anger.
_ALARM_FROM = {"danger": 0.4, "legal": 0.4, "anger": 0.5}
_PLAIN = 0.25
# Below this a person is still fetched, but nobody is told to call an ambulance for a split lid.
_SURE_OF_HARM = 0.5
_FAMILIAR_FROM = 0.55
_PROBLEM_FROM = 0.4
_DIGITS_OF_A_CODE = 4
_WINDOW_WORDS = 12


class Escalation:
    def __init__(self, embedder: Embedder, cache_dir: Path) -> None:
        """Blocks: for some seconds the first time, and not noticeably once `cache_dir` is warm."""
        examples = read_examples(EXAMPLES / "concerns")
        # The router's examples are everyday messages too, but for the complaints among "human".
        for label, texts in read_examples(EXAMPLES).items():
            if label != "human":
                examples["problem" if label == "question.problem" else "ordinary"] += texts
        self._classifier = load_classifier(embedder, examples, "ordinary", cache_dir)
        is_alarming = [label in _ALARM_FROM for label, texts in examples.items() for _ in texts]
        self._alarming = self._classifier.vectors[np.array(is_alarming)]
        everyday = self._classifier.vectors[~np.array(is_alarming)]
        self.subjects = Subjects(embedder, everyday, cache_dir)

    def concern(self, text: str) -> str:
        """One of URGENT that holds in any shop, "problem" for such as a declined card, or ""."""
        parts = _parts(text)
        scores = [self._classifier.scores(part) for part in parts]
        if alarms := set(filter(None, map(self._alarm, parts, scores))):
            return min(alarms, key=URGENT.index)
        return "problem" if any(each["problem"] >= _PROBLEM_FROM for each in scores) else ""

    def subject(
        self, text: str, guidance: str, is_goods: Callable[[str], bool] = lambda word: False
    ) -> SubjectMatch | None:
        """The one of the guidance's subjects that it may be about."""
        parts = _parts(text)
        # "25 jackets for our guides" reads as a text on jackets, until the goods are left out.
        plain = [_without_goods(whole, is_goods) for whole in parts[:1]]
        return self.subjects.nearest([*parts, *plain], guidance)

    def is_beyond_doubt(self, text: str) -> bool:
        """Whether it is so plainly urgent that no model's reading may overrule it."""
        return any(
            self._alarm(part, self._classifier.scores(part), _PLAIN) for part in _parts(text)
        )

    def _alarm(self, text: str, scores: dict[str, float], margin: float = 0.0) -> str:
        # A threat is often angry too, so what counts is the share of the three together.
        share = sum(scores[label] for label in _ALARM_FROM)
        # A text that is like no example, such as one in a trade's own jargon, gets middling scores.
        nearness = (self._alarming @ self._classifier.embedder.embed_query(text)).max()
        share -= max(_FAMILIAR_FROM - nearness, 0)
        likeliest = max(_ALARM_FROM, key=scores.__getitem__)
        if share < _ALARM_FROM[likeliest] + margin:
            return ""
        is_faint = likeliest == "danger" and scores["danger"] < _SURE_OF_HARM
        return "possible_harm" if is_faint else likeliest


def is_graver(reason: str, than: str) -> bool:
    """Whether a hand-off's reason should give way to this one."""
    return reason in (URGENT[: URGENT.index(than)] if than in URGENT else URGENT)


def _without_goods(text: str, is_goods: Callable[[str], bool]) -> str:
    runs = groupby(text.split(), is_goods)
    return " ".join("one" if names_goods else " ".join(run) for names_goods, run in runs)


def _is_a_word(token: str) -> bool:
    return sum(map(str.isdigit, token)) < _DIGITS_OF_A_CODE


def _parts(text: str) -> list[str]:
    """The message, its sentences, and stretches of the long ones: one remark must not drown."""
    # To the embedder, a code such as an order's number looks like a flight's or a court case's.
    text = " ".join(filter(_is_a_word, without_email(text, "").split(" ")))
    parts = [text]
    for sentence in split_sentences(text):
        parts.append(sentence)
        said, step = sentence.split(), _WINDOW_WORDS // 2
        if len(said) > _WINDOW_WORDS:
            starts = [*range(0, len(said) - _WINDOW_WORDS, step), len(said) - _WINDOW_WORDS]
            parts += (" ".join(said[at : at + _WINDOW_WORDS]) for at in starts)
    return [part for part in dict.fromkeys(parts) if words(part)]
