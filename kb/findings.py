"""What a search hands back, whether it ran in-process or in a service."""

from dataclasses import dataclass
from typing import Protocol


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


@dataclass(frozen=True)
class Offer:
    """A section that may hold the answer, for a button. `Library.section` quotes it."""

    id: str
    """Short, and the same on every replica and after a restart."""
    title: str
    """At most 75 characters."""


@dataclass(frozen=True)
class Findings:
    """What the documents say about one question."""

    passages: tuple[Passage, ...] = ()
    """What a model is shown: today's prices and the recalls, then whole sections, best first."""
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
    offers: tuple[Offer, ...] = ()
    """The nearest sections, where the search is not sure enough to quote one."""
    instead: tuple[Offer, ...] = ()
    """The nearest sections where it is sure, for a caller that withholds `quote`."""
    notes: tuple[str, ...] = ()
    """Keys of fixed messages to say after the quote, such as "no_promotion"."""
    about: tuple[str, ...] = ()
    """The products that the question names or points to, where `focus` may only be left over."""
    unanswered: tuple[str, ...] = ()
    """Those of a message's several questions that `quote` leaves open."""
    in_doubt: bool = False
    """A reranker might decide otherwise."""
    restated: str = ""
    """A follow-up as a whole question, to hand back as `earlier` in place of what was typed."""


class Retriever(Protocol):
    async def retrieve(self, question: str, limit: int) -> list[Passage] | None:
        """Passages, best first, or None while the service is unavailable."""
