"""The desk's own record of a conversation: whose it is, and whether people have it.

It changes only in the conversation's lane, so messages, clicks and timers never race.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Self, TypedDict, cast

import orjson

from agent.privacy import without_contact_details
from agent.state import Delivered, Outcome, Photo
from agent.wording import Voice
from bot.queue.lanes import Batch, Lease
from bot.slack.blocks import clip
from bot.slack.intake import Job, is_direct
from bot.slack.posts import Post, send
from bot.support.office import Activity, Office, SettledDraft
from bot.support.session import SILENCE_SECONDS, Session, new_session
from tools.wording import without_email

IDLE_SECONDS = 30 * 24 * 3600
_HOUR = 3600
_EARLIER_SESSIONS = 10
_DOUBLE_CLICK_SECONDS = 30
_TRANSCRIPT_LINES = 12
_SUMMARY_LINES = 4
_LINE_LENGTH = 600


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


class Talk(TypedDict):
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


def waiting_drafts(talk: Talk) -> list[DraftRecord]:
    return [draft for draft in talk.get("drafts", []) if draft["status"] == "waiting"]


def is_open(handoff: HandoffRecord | None) -> bool:
    return handoff is not None and handoff["status"] in ("waiting", "staff")


async def read_talks(office: Office, conversations: list[str]) -> dict[str, Talk]:
    keys = [office.key("talk", conversation) for conversation in conversations]
    stored = await office.desk.redis.mget(keys) if keys else []
    return {c: orjson.loads(raw) for c, raw in zip(conversations, stored, strict=True) if raw}


def amend_talk(batch: Batch, office: Office, conversation: str, talk: Talk) -> None:
    """Store a change that is no sign of life, so that it expires when it would have."""
    batch.run("SET", office.key("talk", conversation), orjson.dumps(talk).decode(), "XX", "KEEPTTL")


@dataclass
class Sitting:
    """A worker's time with the first entries of an inbox, ending in one commit."""

    office: Office
    lease: Lease
    talk: Talk
    now: float
    paused: bool
    draft_mode: bool
    outbox_busy: bool
    messages_this_hour: int
    is_new: bool
    earlier_handoff: str  # the id of the latest one when this began
    batch: Batch = field(default_factory=Batch)
    settled: list[SettledDraft] = field(default_factory=list)

    @classmethod
    async def begin(cls, office: Office, lease: Lease) -> Self:
        job, conversation = cast(Job, lease.entries[0].payload), lease.lane.removeprefix("in:")
        await office.workspace.check_privacy(job["channel"])
        async with office.desk.redis.pipeline(transaction=False) as pipe:
            pipe.time()
            pipe.exists(office.workers.lanes.entries_key(f"out:{conversation}"))
            pipe.mget(
                office.key("talk", conversation),
                office.key("paused"),
                office.key("draft_mode"),
                office.key("user", job["user"], "messages"),
            )
            (seconds, micros), busy, (stored, paused, drafts, count) = await pipe.execute()
        now = seconds + micros / 1e6
        talk = orjson.loads(stored) if stored else _new_talk(office, job, now)
        if "session" not in talk:  # formats 1 and 2 counted a conversation as it began
            talk["session"] = new_session(talk["started"], counted=False)
        return cls(
            office,
            lease,
            talk,
            now,
            paused=paused is not None,
            draft_mode=drafts is not None,
            outbox_busy=bool(busy),
            messages_this_hour=int(count or 0),
            is_new=not talk["customer"],
            earlier_handoff=talk["handoff"]["id"] if talk["handoff"] else "",
        )

    @property
    def conversation(self) -> str:
        return self.lease.lane.removeprefix("in:")

    @property
    def job(self) -> Job:
        return cast(Job, self.lease.entries[0].payload)

    @property
    def entry_id(self) -> str:
        return self.lease.entries[0].id

    @property
    def voice(self) -> Voice:
        return self.office.desk.wording.voice(self.talk["language"])

    @property
    def handoff(self) -> HandoffRecord | None:
        """The open hand-off, if there is one."""
        return self.talk["handoff"] if is_open(self.talk["handoff"]) else None

    @property
    def staff_have_it(self) -> bool:
        return self.handoff is not None and self.handoff["status"] == "staff"

    def open_session(self) -> Session:
        """The one that a customer's message belongs to."""
        session = self.talk["session"]
        direct = is_direct(self.talk["channel"])
        if session is None or (direct and self.now - session["active"] >= SILENCE_SECONDS):
            if session and session["requests"]:
                earlier = [*self.talk.get("earlier_sessions", []), session]
                self.talk["earlier_sessions"] = earlier[-_EARLIER_SESSIONS:]
            session = self.talk["session"] = new_session(self.now)
            self.talk["unmet"], self.talk["tried"] = [], []
        session["active"] = self.now
        return session

    def is_double_click(self) -> bool:
        """Whether this is the button that they have only just pressed. Call it once a job."""
        job, (earlier, at) = self.job, self.talk.get("clicked") or ("", 0.0)
        button = job.get("button", "")
        self.talk["clicked"] = (button, float(job["ts"])) if button else None
        return bool(button) and button == earlier and float(job["ts"]) - at < _DOUBLE_CLICK_SECONDS

    def send(self, name: str, post: Post) -> None:
        send(self.batch, self.conversation, f"{self.entry_id}:{name}", post)

    def note(self, who: str, words: str) -> None:
        """Keep a line for a hand-off card. Staff can read a channel, but not a direct message."""
        direct = is_direct(self.talk["channel"])
        if words and (who or direct):
            line = [who, clip(self.masked(words), _LINE_LENGTH)]
            kept = _TRANSCRIPT_LINES if direct else _SUMMARY_LINES
            self.talk["transcript"] = [*self.talk["transcript"], line][-kept:]

    def masked(self, words: str) -> str:
        """For a card. Staff have no other way to read an address given in a direct message."""
        direct = is_direct(self.talk["channel"])
        return without_email(words) if direct else without_contact_details(words)

    def count_messages(self, count: int) -> None:
        key = self.office.key("user", self.job["user"], "messages")
        self.batch.run("SET", key, 0, "NX", "EX", _HOUR)
        self.batch.run("INCRBY", key, count)

    async def commit(self, count: int = 1, **reply: object) -> None:
        """`reply` is the rest of an `Activity`, if the graph replied."""
        office, batch = self.office, self.batch
        if self.talk["customer"]:
            activity = self._activity(reply)
            for recorder in office.recorders:
                await recorder.record(batch, activity)
            talk = orjson.dumps(self.talk).decode()
            batch.run("SET", office.key("talk", self.conversation), talk, "EX", IDLE_SECONDS)
            self._index()
        await office.workers.commit(self.lease, batch, count)

    def _activity(self, reply: dict[str, Any]) -> Activity:
        handoff, job = self.handoff, self.job
        new_handoff = handoff is not None and handoff["id"] != self.earlier_handoff
        is_written = job["kind"] in ("message", "click")
        if new_handoff or (is_written and handoff and job["channel"] == self.talk["channel"]):
            self.open_session()
        # Staff's replies also show that the conversation is still going on.
        if (session := self.talk["session"]) and is_written and handoff:
            session["active"] = self.now
        return Activity(
            self.conversation,
            job,
            self.now,
            self.talk["customer"],
            session,
            with_people=handoff is not None,
            new_handoff=new_handoff,
            drafts=self.settled,
            **reply,
        )

    def _index(self) -> None:
        """For `forget`, and for catching up after an outage."""
        job, office = self.job, self.office
        if job["kind"] in ("message", "click"):
            theirs = office.key("user", job["user"], "talks")
            self.batch.run("SADD", theirs, self.conversation)
            self.batch.run("EXPIRE", theirs, 2 * IDLE_SECONDS)
            self.batch.run(
                "ZADD", office.key("active"), self.now, f"{job['channel']} {job['thread_ts']}"
            )


def _new_talk(office: Office, job: Job, now: float) -> Talk:
    return Talk(
        customer="",
        channel=job["channel"],
        thread_ts=job["thread_ts"],
        language=office.desk.settings.language,
        started=now,
        epoch=0,
        transcript=[],
        photos=[],
        asking=False,
        question="",
        handoff=None,
        session=None,
    )
