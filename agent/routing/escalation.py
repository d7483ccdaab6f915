"""Notices, in-process, a message that should reach a person at once."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.routing.router import EXAMPLES
from agent.routing.subjects import EVERYDAY, Subjects, read_trades
from agent.text.classifier import load_classifier, read_examples
from kb.embedding import Embedder, Vectors
from kb.sentences import split_sentences
from tools.text import without_email, words

URGENT = ("danger", "legal", "anger", "possible_harm", "guidance")
"""The reasons for a hand-off that make it urgent, gravest first."""

# Missing an injury or a threat costs more than a needless card. Annoyance shades into anger.
ALARM_FROM = {"danger": 0.41, "legal": 0.41, "anger": 0.5}
_LOG_ODDS_PER_SHARE = 10
# Below this a person is still fetched, but nobody is told to call an ambulance for a split lid.
_SURE_OF_HARM = 0.5
# The whole message can show that a remark is a joke, but must not drown one that is not.
_MOST_DISCOUNT = 0.15
_PROBLEM_FROM = 0.4
_SUBJECT_FROM = 1.2
_MOST_SUBJECTS = 2
_DIGITS_OF_A_CODE = 4
_WINDOW_WORDS = 12
_WORDS_READ_WHOLE = 40


class RerankerQuestion:
    """A yes-or-no question about a message, for the reranker.

    Fitted weights turn the model's hidden state into log-odds, which beats its own yes or no.
    """

    def __init__(self, wording: str, weights: str, *, trust: float, doubt: float) -> None:
        """Another wording needs new weights, from `python -m bench.fit_escalation`."""
        self._wording, self._trust = wording, trust
        self.doubt = doubt  # further from the line, its answer would seldom change the outcome
        self.weights_file = Path(__file__).with_name(weights)
        self._weights = np.loadtxt(self.weights_file)

    def prompt(self, text: str, subject: str = "") -> str:
        return f'A customer wrote to a shop: "{text}"\n\n{self._wording.format(subject)} yes or no'

    def log_odds(self, reading: Vectors) -> float:
        return self._trust * float(np.append(reading, 1) @ self._weights)


IS_ALARMING = RerankerQuestion(
    "Is the customer furious, threatening legal action, or reporting an injury or danger?",
    "alarm_weights.txt",
    trust=0.5,
    doubt=2.5,
)
IS_ABOUT = RerankerQuestion(
    "Is this message about {}?", "subject_weights.txt", trust=1.0, doubt=3.0
)

MARGIN_IF_COVERED = 2.5
"""A message that the shop's documents or tools cover must be more plainly about a subject."""


class Suspicion(NamedTuple):
    reason: str
    margin: float  # roughly in log-odds; it holds from 0
    question: RerankerQuestion
    prompt: str

    @property
    def is_in_doubt(self) -> bool:
        return abs(self.margin) < self.question.doubt

    def margin_after(self, reading: Vectors) -> float:
        """A report of harm that holds is never talked down."""
        margin = self.margin + self.question.log_odds(reading)
        return max(margin, self.margin) if self.reason in ("danger", "possible_harm") else margin


class Impression(NamedTuple):
    alarm: Suspicion  # of danger, a threat or anger
    is_problem: bool  # such as a declined card


class Escalation:
    def __init__(self, embedder: Embedder, cache_dir: Path) -> None:
        """Blocks: for some seconds the first time, and not noticeably once `cache_dir` is warm."""
        examples = read_examples(EXAMPLES / "concerns")
        # The router's examples are everyday messages too, but for the complaints among "human".
        for label, texts in read_examples(EXAMPLES).items():
            if label != "human":
                examples["problem" if label == "question.problem" else "ordinary"] += texts
        trades = read_trades()
        examples["ordinary"] += (text for trade in trades.values() for text in trade[EVERYDAY])
        self._classifier = load_classifier(embedder, examples, "ordinary", cache_dir)
        self.subjects = Subjects(embedder, cache_dir, trades)
        self.impression = lru_cache(maxsize=256)(self._impression)

    def suspicions(self, text: str, guidance: str) -> list[Suspicion]:
        """Each reason for which it may be urgent, gravest first. Blocks."""
        alarm = self.impression(text).alarm
        return [alarm] if self.is_beyond_doubt(text) else [alarm, *self._near(text, guidance)]

    def is_beyond_doubt(self, text: str) -> bool:
        """Whether it is so plainly urgent that no model's reading may overrule it."""
        return self.impression(text).alarm.margin >= IS_ALARMING.doubt

    def _near(self, text: str, guidance: str) -> list[Suspicion]:
        """Those of the guidance's subjects that it may be about, likeliest first."""
        subjects, parts = self.subjects.handed_over(guidance), _parts(text)
        if not subjects:
            return []
        by_part = [self.subjects.log_odds(part, subjects) for part in parts]
        found = []
        for subject, odds in zip(subjects, zip(*by_part, strict=True), strict=True):
            best, part = max(zip(odds, parts, strict=True))
            prompt = IS_ABOUT.prompt(_to_read(parts[0], part), subject.clause)
            found.append(Suspicion("guidance", best - _SUBJECT_FROM, IS_ABOUT, prompt))
        return sorted(found, key=lambda each: -each.margin)[:_MOST_SUBJECTS]

    def _impression(self, text: str) -> Impression:
        parts = _parts(text)
        scores = [self._classifier.scores(part) for part in parts]
        # A threat is often angry too, so what counts is the share of the three together.
        shares = [sum(each[label] for label in ALARM_FROM) for each in scores]
        alarms = []
        for part, each, share in zip(parts, scores, shares, strict=True):
            reason = max(ALARM_FROM, key=each.__getitem__)
            margin = share - min(max(share - shares[0], 0) / 2, _MOST_DISCOUNT) - ALARM_FROM[reason]
            if reason == "danger" and each["danger"] < _SURE_OF_HARM:
                reason = "possible_harm"
            prompt = IS_ALARMING.prompt(part)
            alarms.append(Suspicion(reason, _LOG_ODDS_PER_SHARE * margin, IS_ALARMING, prompt))
        strongest = max(alarms, key=lambda alarm: alarm.margin)
        held = [alarm.reason for alarm in alarms if alarm.margin >= 0]
        gravest = min(held, key=URGENT.index, default=strongest.reason)
        is_problem = any(each["problem"] >= _PROBLEM_FROM for each in scores)
        return Impression(strongest._replace(reason=gravest), is_problem)


def is_graver(reason: str, than: str) -> bool:
    """Whether a hand-off's reason should give way to this one."""
    return reason in (URGENT[: URGENT.index(than)] if than in URGENT else URGENT)


def _to_read(whole: str, part: str) -> str:
    return whole if len(whole.split()) <= _WORDS_READ_WHOLE else part


def _is_a_word(token: str) -> bool:
    return sum(map(str.isdigit, token)) < _DIGITS_OF_A_CODE


def _parts(text: str) -> list[str]:
    """The message, its sentences, and stretches of the long ones: one remark must not drown."""
    # To the embedder, a code such as an order's number looks like a flight's or a court case's.
    text = " ".join(filter(_is_a_word, without_email(text, "").split(" ")))
    parts = []
    for sentence in split_sentences(text):
        parts.append(sentence)
        said, step = sentence.split(), _WINDOW_WORDS // 2
        if len(said) > _WINDOW_WORDS:
            starts = [*range(0, len(said) - _WINDOW_WORDS, step), len(said) - _WINDOW_WORDS]
            parts += (" ".join(said[at : at + _WINDOW_WORDS]) for at in starts)
    return list(dict.fromkeys([text, *filter(words, parts)]))
