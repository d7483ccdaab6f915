"""What the desk stores of a conversation: whose it is, its hand-off, its drafts and its session.

It also notes, for a hand-off card, what the customer still wants and what the bot has tried.
A record changes only in its conversation's lane, so messages, clicks and timers never race.
"""

from typing import Literal, NotRequired, TypedDict

from agent.state import Delivered, Outcome, Photo
from bot.slack.intake import Job
from tools.text import one_line

SILENCE_SECONDS = 24 * 3600

Failure = Literal["", "unanswered", "voted down", "asked again", "left"]

_LATEST_UNMET = 3
_MOST_TRIED = 6
_ASKED = {
    "order": "Asked for the order number",
    "proof": "Asked for proof that the order is theirs",
    "items": "Asked which items",
    "reason": "Asked for the reason",
    "confirm": "Showed the summary of a request",
}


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
    """A conversation as the figures count it: a thread, or direct messages to a day's silence."""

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


class HandoffRecord(TypedDict):
    id: str
    status: Literal["waiting", "staff", "resolved", "expired"]
    reason: str
    order: str
    staff: str  # who has it, or closed it
    opened: float
    active: float
    question: str  # what the customer needed, and
    answer: str  # what staff said: an FAQ entry in the making
    transcript: list[list[str]]
    # Format 2 stored none of these.
    named: NotRequired[str]  # orders that they named and have not proved
    wants: NotRequired[str]  # in their own words
    tried: NotRequired[list[str]]
    suggestion: NotRequired[str]  # a model's, until staff reply
    in_discussion: NotRequired[bool]  # the last message under the card stayed with the team
    held: NotRequired[dict[str, Job]]  # by ts: replies that their writers have yet to confirm


DraftStatus = Literal["waiting", "sent", "edited", "discarded"]


class DraftRecord(TypedDict):
    id: str
    status: DraftStatus
    user: str  # who asked, and where
    channel: str
    thread_ts: str
    opened: float
    transcript: list[list[str]]  # what came before
    asked: str
    reply: Outcome  # as it would have gone out
    reply_id: str
    staff: str  # who settled it
    answer: str  # their words, if they edited it


class ConversationRecord(TypedDict):
    customer: str
    channel: str
    thread_ts: str  # of the customer's latest message
    language: str
    started: float
    epoch: int
    transcript: list[list[str]]  # [who, words], with "" for the bot
    photos: list[Photo]
    asking: bool  # a top-level message of theirs may be the reply to this conversation
    question: str  # the last one put to the documents
    handoff: HandoffRecord | None  # the latest, open or not
    session: Session | None
    earlier_sessions: NotRequired[list[Session]]  # with requests, which may yet be decided
    clicked: NotRequired[tuple[str, float] | None]  # the last job's button and time, if it was one
    unmet: NotRequired[list[list[str]]]  # [who, words], since a need was last met
    tried: NotRequired[list[str]]  # by the bot
    drafts: NotRequired[list[DraftRecord]]  # those that wait, and the latest edited ones
    delivered: NotRequired[list[Delivered]]  # drafts that were sent since the graph last ran


def waiting_drafts(record: ConversationRecord) -> list[DraftRecord]:
    return [draft for draft in record.get("drafts", []) if draft["status"] == "waiting"]


def is_open(handoff: HandoffRecord | None) -> bool:
    return handoff is not None and handoff["status"] in ("waiting", "staff")


def note_message(record: ConversationRecord, user: str, words: str) -> None:
    """Of the messages since a need was last met, the first and the latest say what they want."""
    if words:
        unmet = [*record.get("unmet", []), [user, words]]
        record["unmet"] = unmet[:1] + unmet[1:][-_LATEST_UNMET:]


def note_reply(record: ConversationRecord, outcome: Outcome, messages: int) -> None:
    """`messages` is how many of those noted it replies to."""
    earlier = record.get("tried", [])
    record["tried"] = list(dict.fromkeys([*earlier, *_tried(outcome)]))[-_MOST_TRIED:]
    if outcome["handoff"]:
        return
    if outcome["intent"] == "smalltalk":
        unmet = record.get("unmet", [])
        record["unmet"] = unmet[: max(len(unmet) - messages, 0)]
    elif outcome["answered"] and not (outcome["asking"] or "draft" in outcome):
        record["unmet"] = []


def wants(record: ConversationRecord) -> str:
    said = (
        one_line(words) for user, words in record.get("unmet", []) if user == record["customer"]
    )
    return "\n".join(dict.fromkeys(said))


def _tried(outcome: Outcome) -> list[str]:
    tried, handoff = [], outcome["handoff"]
    if "draft" in outcome:
        tried.append("Drafted an answer for staff")
    elif outcome["question"] and not outcome["answered"]:
        tried.append("Found no answer in the documents")
    elif outcome["sources"]:
        tried.append(f"Answered from {', '.join(outcome['sources'])}")
    if outcome["refunds"]:
        tried.append("Sent or changed a request, which has its own card")
    elif outcome["asking"] in _ASKED:
        tried.append(_ASKED[outcome["asking"]])
    elif outcome["intent"] == "order_status" and outcome["answered"] and not handoff:
        tried.append("Gave the order's status")
    if handoff and handoff["reason"] == "danger":
        tried.append("Told them to call for help if anyone is hurt")
    return tried
