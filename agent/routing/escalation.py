"""Notices, in-process, a message that should reach a person at once."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.routing.router import EXAMPLES
from agent.text.classifier import Classifier, load_classifier, read_examples
from kb.embedding import Embedder, Vectors
from kb.search.words import keywords, terms
from kb.sentences import split_sentences
from tools.text import without_email, words

URGENT = ("danger", "legal", "anger", "guidance")

_SHARED_BY = 3
_SAME_SUBJECT = 0.7
_ABOUT = 0.6
_MOST_ABOUT = 6
_NAMED = 0.3
_NEAR = 0.5
_MARGIN = 0.05
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_BETWEEN_SUBJECTS = re.compile(r"[,;:()/]|\b(?:and|or|y|o)\b")
"""The reasons for a hand-off that make it urgent, gravest first."""

# Missing an injury or a threat costs more than a needless card. Annoyance shades into anger.
_ALARM_FROM = {"danger": 0.4, "legal": 0.4, "anger": 0.5}
_PLAIN = 0.25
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
        self._subjects = Subjects(embedder, self._classifier, cache_dir)

    def concern(self, text: str, guidance: str = "") -> str:
        """One of URGENT, "problem" for trouble such as a declined card, or ""."""
        parts = _parts(text)
        scores = [self._classifier.scores(part) for part in parts]
        if alarms := set(filter(None, map(self._alarm, parts, scores))):
            return min(alarms, key=URGENT.index)
        if self._subjects.come_up(parts, guidance):
            return "guidance"
        return "problem" if any(each["problem"] >= _PROBLEM_FROM for each in scores) else ""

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
        return likeliest if share >= _ALARM_FROM[likeliest] + margin else ""


def is_graver(reason: str, than: str) -> bool:
    """Whether a hand-off's reason should give way to this one."""
    return reason in (URGENT[: URGENT.index(than)] if than in URGENT else URGENT)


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


class _Meanings(NamedTuple):
    subjects: Vectors  # each, and for a common one the ways in which customers bring it up
    names: list[set[str]]  # the terms of those that have no examples, so naming one is enough
    everyday: Vectors  # messages that are about none of them


class Subjects:
    """Which subjects guidance.md hands over, and whether a message is about one. No model."""

    def __init__(self, embedder: Embedder, concerns: Classifier, cache_dir: Path) -> None:
        """A message must be about as near to a subject as to any example of `concerns`."""
        instructions = read_examples(EXAMPLES / "instructions")
        self._embedder, self._everyday = embedder, concerns.vectors
        self._instructions = load_classifier(embedder, instructions, "other", cache_dir)
        # Words that many instructions share, such as "escalate", name no subject.
        counts = Counter(word for text in instructions["hand_over"] for word in set(words(text)))
        self._framing = {word for word, count in counts.items() if count >= _SHARED_BY}
        self._meanings = lru_cache(maxsize=2)(self._read_meanings)

    def come_up(self, parts: Sequence[str], guidance: str) -> bool:
        meanings = self._meanings(guidance)
        if not len(meanings.subjects):
            return False
        for part in parts:
            vector = self._embedder.embed_query(part)
            nearness = (meanings.subjects @ vector).max()
            if nearness >= _NAMED and any(name <= terms(part) for name in meanings.names):
                return True
            if nearness >= _NEAR and nearness >= (meanings.everyday @ vector).max() - _MARGIN:
                return True
        return False

    def named_in(self, guidance: str) -> list[str]:
        """Of "Hand over wholesale and press enquiries.", those are "wholesale" and "press"."""
        subjects = []
        for instruction in self._handed_over(guidance):
            for phrase in map(words, _BETWEEN_SUBJECTS.split(instruction)):
                if own := [at for at, word in enumerate(phrase) if word not in self._framing]:
                    subjects.append(" ".join(phrase[own[0] : own[-1] + 1]))
        return subjects

    def _handed_over(self, guidance: str) -> Iterator[str]:
        """The sentences that say to hand over, and the items of a list that one introduces."""
        introduced = False
        for line in filter(str.strip, guidance.splitlines()):
            item = _LIST_ITEM.match(line)
            if item and introduced:
                yield line[item.end() :]
                continue
            for sentence in split_sentences(line):
                hands_over = self._instructions.scores(sentence)["hand_over"] > 0.5
                introduced = hands_over and not item
                if hands_over:
                    yield sentence

    def _read_meanings(self, guidance: str) -> _Meanings:
        names = self.named_in(guidance)
        named = self._embedder.embed(names)
        is_about = self._everyday @ named.T >= _ABOUT
        # "Do you do wholesale?" is an everyday message, except where wholesale is handed over.
        # A subject that many are about, as "refunds over $500" is, must not swallow them all.
        is_narrow = is_about.sum(axis=0) <= _MOST_ABOUT
        subjects, is_own = [named], is_narrow
        common = read_examples(EXAMPLES / "subjects").values() if names else ()
        for examples in map(self._embedder.embed, common):
            is_same = (examples @ named.T).max(axis=0) >= _SAME_SUBJECT
            subjects += [examples] * bool(is_same.any())
            is_own = is_own & ~is_same
        own = (terms(name) for name, counts in zip(names, is_own, strict=True) if counts)
        # One word of "skin reaction" or "stolen bikes" may be just what the shop sells.
        goods = [word for name in names if len(each := keywords(name)) > 1 for word in each]
        shopping = self._embedder.embed([f"do you sell {word}?" for word in goods])
        everyday = np.vstack([self._everyday[~is_about[:, is_narrow].any(axis=1)], shopping])
        return _Meanings(np.vstack(subjects), list(filter(None, own)), everyday)
