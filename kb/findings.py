"""What a search hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

PHRASES = {
    "unknown_rest": "I don't know about the rest.",
    "no_promotion": "I know of no promotion on it today.",
    "nothing_in_range": "I found nothing in that price range.",
}
"""What a quote may say in the bot's own voice, by its name among the messages that shops reword."""


@dataclass(frozen=True)
class Passage:
    """A short piece of one document."""

    source: str
    """The document's path under docs/."""
    title: str
    text: str
    score: float = 0.0
    version: str = ""
    """From a retriever: the document's hash as uploaded, or "" if Deskhand did not upload it."""


def ranked(passages: Sequence[Passage]) -> tuple[Passage, ...]:
    """Facts and search hits are scored apart, so none may score above one that is put before it."""
    scores = accumulate((passage.score for passage in passages), min)
    return tuple(replace(p, score=score) for p, score in zip(passages, scores, strict=True))


@dataclass(frozen=True)
class Findings:
    """What the documents say about one question."""

    passages: tuple[Passage, ...] = ()
    """What a model is shown: few, short and best first, with today's prices."""
    answerable: bool = False
    quote: str = ""
    """The short reply to give without a model. Empty unless `answerable`."""
    sources: tuple[str, ...] = ()
    """The documents that `quote` comes from."""
    focus: tuple[str, ...] = ()
    """The products now under discussion, to hand back with the next question."""
    choices: tuple[str, ...] = ()
    """Products that fit the question equally well, so the customer must say which."""
    recalls: tuple[Passage, ...] = ()
    """Current recall notices for the products in the answer. They are always shown."""
    taught: bool = False
    """The question closely matches an FAQ's own question or one of its `also_asked`."""
