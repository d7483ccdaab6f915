"""A conversation as the figures count it: a thread, or direct messages up to a day's silence."""

from typing import Literal, NotRequired, TypedDict

SILENCE_SECONDS = 24 * 3600

Failure = Literal["", "unanswered", "voted down", "asked again", "left"]


class Exchange(TypedDict):
    """A message that wanted an answer, and what became of the reply."""

    reply: str  # its id, which a vote names
    digest: str  # of its words
    user: str
    thread_ts: str
    question: str  # "" if it was not put to the documents
    products: list[str]  # under discussion
    about: list[str]  # named or pointed to
    failure: Failure
    vote: str  # "up" or "down", by a button or in words; else ""


class Session(TypedDict):
    started: float
    active: float
    thread_ts: str  # of the customer's last message
    counted: bool  # not with a practice order, nor if a release before 0.4 has counted it
    result: str  # under which it is counted now
    listed: str  # its entry among the failed conversations, if it has one
    subjects: list[str]
    exchanges: list[Exchange]
    requests: list[str]  # those that were sent here and not withdrawn
    completed: NotRequired[list[str]]  # those of them that are carried out in full
    handed_over: bool
    understood: bool  # some reply was more than a stock phrase for an unknown message
    unfinished: bool  # the desk is waiting for the next step of a flow
    rating: str  # the reply that asked whether it helped


def new_session(now: float, *, counted: bool = True) -> Session:
    return Session(
        started=now,
        active=now,
        thread_ts="",
        counted=counted,
        result="",
        listed="",
        subjects=[],
        exchanges=[],
        requests=[],
        handed_over=False,
        understood=False,
        unfinished=False,
        rating="",
    )
