"""What a conversation remembers. Only strings, integers, lists and dicts survive every saver."""

from typing import Any, Literal, NotRequired, TypedDict

from tools.refunds.model import Claim

ErrandKind = Literal["return", "cancel", "status", "exchange", "address_change", "withdraw"]
Awaiting = Literal["", "order", "proof", "items", "quantity", "confirm", "reason"]
Photo = dict[str, str]


class Errand(TypedDict):
    """Something that one user is doing with an order, over several messages."""

    id: str
    kind: ErrandKind
    awaiting: Awaiting
    order: str
    proof: str  # details given but not yet checked
    said: str  # words that may name the items
    lines: dict[str, int] | None  # None until chosen; empty for everything
    counting: str  # the line whose quantity was asked for
    claim: Claim | None
    reason: str
    shown: NotRequired[str]  # stands for the last list or summary: all that a yes can confirm
    shown_at: NotRequired[int]
    confirmed: bool


class Person(TypedDict):
    """One user's part in a conversation."""

    errands: list[Errand]  # the last is under way
    order: str  # the last one that they proved to be theirs
    email: str  # with which they proved it, to try on their next order
    photos: list[Photo]
    request: str  # the last refund that they asked for here
    misses: int  # turns in a row that got them nowhere
    offered: str  # the question with which a person was offered
    question: str  # waits for them to choose a product
    choices: list[str]


class Memory(TypedDict):
    epoch: int  # rises when staff resolve a hand-off, which starts a fresh context
    language: str
    history: list[list[str]]  # public questions and answers: all that the model sees of the past
    focus: list[str]
    asked: list[str]
    people: dict[str, Person]


class Button(TypedDict):
    label: str
    action: str
    value: str


class Handoff(TypedDict):
    reason: str
    order: str  # verified, or ""


class Outcome(TypedDict):
    """The reply to one or more messages."""

    handled: list[str]  # their ids
    intent: str
    language: str
    text: str  # Markdown that everyone in the thread may see
    private: str  # only for the customer
    buttons: list[Button]  # only theirs to click; they go with `private` if there is any
    sources: list[str]
    suggestions: list[str]
    answered: bool
    question: str  # as put to the documents, without contact details; "" if none was
    asking: str  # what the reply asks the customer for, if anything
    handoff: Handoff | None
    refunds: list[str]  # ledger entries that this turn changed


class State(TypedDict, total=False):
    memory: Memory
    outcome: Outcome
    incoming: Any  # a graph needs some input; the messages themselves travel in the context


def blank_memory(epoch: int, language: str) -> Memory:
    return Memory(epoch=epoch, language=language, history=[], focus=[], asked=[], people={})


def blank_person() -> Person:
    return Person(
        errands=[],
        order="",
        email="",
        photos=[],
        request="",
        misses=0,
        offered="",
        question="",
        choices=[],
    )


def blank_errand(errand_id: str, kind: ErrandKind) -> Errand:
    return Errand(
        id=errand_id,
        kind=kind,
        awaiting="",
        order="",
        proof="",
        said="",
        lines=None,
        counting="",
        claim=None,
        reason="",
        confirmed=False,
    )
