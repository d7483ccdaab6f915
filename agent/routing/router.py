"""Guesses what a message wants: in-process, and with the router model when unsure."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, cast, get_args

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from agent.models.meter import Meter
from agent.models.model import Model, ModelUnavailable
from agent.text.classifier import load_classifier, read_examples
from kb.embedding import Embedder
from kb.search.words import terms
from kb.sentences import split_sentences
from tools.text import without_email, words

Intent = Literal["question", "refund", "order_status", "cancel", "human", "smalltalk"]

EXAMPLES = Path(__file__).parents[1] / "examples"
SURE = 0.15
_STRONG = 0.5
_RECENT_MESSAGES = 6
_MOST_SENTENCES = 4
_READ_WHOLE = 12  # words
_OPENING_WORDS = 5
_SHARED_BY = 3
_EMOJI = re.compile(r":[\w+'-]+:")
_INSTRUCTIONS = (
    "Classify the last message to an online shop. Reply with one word.\n"
    "question: about products, policies, shipping, payment or the shop\n"
    "refund: wants to return something or get money back, or asks after their refund\n"
    "order_status: asks about an order of theirs\n"
    "cancel: wants to cancel their order\n"
    "human: wants a person, complains, or wants an exchange or an order changed\n"
    "smalltalk: greetings, thanks, chat"
)


@dataclass(frozen=True)
class Guess:
    intent: Intent = "question"
    confidence: float = 0.0
    """From 0 to 1: the lead over the next intent."""
    topic: str = ""
    exact: bool = False
    """The message is one of the examples, word for word, or has no words."""
    others: tuple["Guess", ...] = ()
    """The other intents, likeliest first."""

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE

    @property
    def is_weak(self) -> bool:
        return self.confidence < _STRONG

    @property
    def is_question(self) -> bool:
        return self.is_sure and self.intent == "question"

    @property
    def wants_a_person(self) -> bool:
        return (self.intent, self.topic) == ("human", "")

    @property
    def is_about_an_order(self) -> bool:
        return self.intent not in ("question", "smalltalk") and not self.wants_a_person

    @property
    def is_about_a_request(self) -> bool:
        return self.topic in ("refund_status", "withdraw")

    @property
    def is_idle(self) -> bool:
        """Small talk of no known kind, which a shop's own subjects can look like."""
        return self.topic == "chatter"


class Router:
    def __init__(self, embedder: Embedder, model: Model | None, cache_dir: Path) -> None:
        """Blocks: for some seconds the first time, and not noticeably once `cache_dir` is warm."""
        self._classifier = load_classifier(embedder, read_examples(EXAMPLES), "question", cache_dir)
        self._model = model

    def guess(self, text: str) -> Guess:
        """A wish often opens a sentence, and is then drowned by words about the goods."""
        whole = self._guess(text)
        if (whole.is_sure and not whole.is_question) or len(text.split()) <= _READ_WHOLE:
            return whole
        for sentence in split_sentences(text)[:_MOST_SENTENCES]:
            opening = " ".join(sentence.split()[:_OPENING_WORDS])
            guess = whole if "?" in sentence else self._guess(opening)
            if guess.is_about_an_order and guess.confidence >= 2 * SURE:
                return replace(guess, exact=False)
        return whole

    def _guess(self, text: str) -> Guess:
        if not words(_EMOJI.sub("", text)):
            return Guess("smalltalk", 1.0, "emoji" if text.strip(" ?") else "greeting", exact=True)
        # An address says nothing of what they want.
        text = without_email(text, "")
        if label := example_label(text):
            intent, _, topic = label.partition(".")
            return Guess(cast(Intent, intent), 1.0, topic, exact=True)
        scores = self._classifier.scores(text)
        totals = dict.fromkeys(get_args(Intent), 0.0)
        topics: dict[str, str] = {}
        for label in sorted(scores, key=scores.__getitem__):
            intent, _, topics[intent] = label.partition(".")
            totals[intent] += scores[label]
        best, *rest = sorted(totals, key=totals.__getitem__, reverse=True)
        others = tuple(Guess(intent, 0.0, topics[intent]) for intent in rest)
        return Guess(best, min(totals[best] - totals[rest[0]], 1.0), topics[best], others=others)

    async def ask_model(
        self, guess: Guess, text: str, earlier: Sequence[BaseMessage], meter: Meter
    ) -> Guess:
        """The router model's choice, or `guess` if there is none or it names no one intent."""
        if self._model is None:
            return guess
        recent = [
            f"{message.type}: {message.text[:300]}" for message in earlier[-_RECENT_MESSAGES:]
        ]
        talk = HumanMessage("\n".join([*recent, f"human: {text[:600]}"]))
        try:
            reply = await self._model.call(
                [SystemMessage(_INSTRUCTIONS), talk], task="route", meter=meter
            )
        except ModelUnavailable:
            return guess
        for each in (guess, *guess.others):
            if words(reply.text) == words(each.intent):
                return Guess(each.intent, SURE, each.topic)
        return guess


def example_label(text: str) -> str:
    """The label of the example that has just these words; "" if none has."""
    return _labels().get(tuple(words(text)), "")


def looks_unfinished(text: str) -> bool:
    """Whether the writer is likely to be typing more: a bare greeting, or a trailing comma."""
    trails_off = _EMOJI.sub("", text).rstrip().endswith((",", ":", "…", "..."))
    return trails_off or example_label(text) == "smalltalk.greeting"


@cache
def refund_terms() -> frozenset[str]:
    """Words that name no goods: those of small talk, and those that many refund requests share."""
    texts = (text for text, label in _labels().items() if label.startswith("refund"))
    counts = Counter(term for text in texts for term in terms(" ".join(text)))
    chat = (" ".join(text) for text, label in _labels().items() if label.startswith("smalltalk"))
    return frozenset(
        terms(" ".join(chat)) | {t for t, count in counts.items() if count >= _SHARED_BY}
    )


@cache
def _labels() -> dict[tuple[str, ...], str]:
    examples = read_examples(EXAMPLES)
    return {tuple(words(text)): label for label, texts in examples.items() for text in texts}
