"""One step of a conversation: read its record, change it, and commit that with the replies."""

from dataclasses import dataclass, field
from typing import Any, Self, cast

import orjson

from agent.wording import Voice
from bot.queue.lanes import Batch, Lease
from bot.slack.intake import LONGEST_MESSAGE, Job, is_direct
from bot.slack.posts import Post, send
from bot.support.records import (
    SILENCE_SECONDS,
    ConversationRecord,
    HandoffRecord,
    Session,
    is_open,
    new_session,
)
from bot.support.slack_bot import Activity, SettledDraft, SlackBot
from kb.sentences import clip
from tools.text import without_contact_details, without_email

IDLE_SECONDS = 30 * 24 * 3600
_HOUR = 3600
_EARLIER_SESSIONS = 10
_DOUBLE_CLICK_SECONDS = 30
_TRANSCRIPT_LINES = 12
_SUMMARY_LINES = 4
_LINE_LENGTH = 600


@dataclass
class Transaction:
    """The work on the first entries of an inbox. Nothing is stored or sent before `commit`."""

    bot: SlackBot
    lease: Lease
    record: ConversationRecord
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
    async def begin(cls, bot: SlackBot, lease: Lease) -> Self:
        job, conversation = cast(Job, lease.entries[0].payload), lease.lane.removeprefix("in:")
        await bot.workspace.check_privacy(job["channel"])
        async with bot.desk.redis.pipeline(transaction=False) as pipe:
            pipe.time()
            pipe.exists(bot.workers.lanes.entries_key(f"out:{conversation}"))
            pipe.mget(
                bot.key("talk", conversation),
                bot.key("paused"),
                bot.key("draft_mode"),
                bot.key("user", job["user"], "messages"),
            )
            (seconds, micros), busy, (stored, paused, drafts, count) = await pipe.execute()
        now = seconds + micros / 1e6
        record = orjson.loads(stored) if stored else _new_record(bot, job, now)
        if "session" not in record:  # formats 1 and 2 counted a conversation as it began
            record["session"] = new_session(record["started"], counted=False)
        return cls(
            bot,
            lease,
            record,
            now,
            paused=paused is not None,
            draft_mode=drafts is not None,
            outbox_busy=bool(busy),
            messages_this_hour=int(count or 0),
            is_new=not record["customer"],
            earlier_handoff=record["handoff"]["id"] if record["handoff"] else "",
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
        return self.bot.desk.wording.voice(self.record["language"])

    @property
    def handoff(self) -> HandoffRecord | None:
        """The open hand-off, if there is one."""
        return self.record["handoff"] if is_open(self.record["handoff"]) else None

    @property
    def staff_have_it(self) -> bool:
        return self.handoff is not None and self.handoff["status"] == "staff"

    @property
    def hush_key(self) -> str:
        """Set while staff have the conversation, so that the bot's queued replies are dropped."""
        return self.bot.key("hush", self.conversation)

    def open_session(self) -> Session:
        """The one that a customer's message belongs to."""
        session = self.record["session"]
        direct = is_direct(self.record["channel"])
        if session is None or (direct and self.now - session["active"] >= SILENCE_SECONDS):
            if session and session["requests"]:
                earlier = [*self.record.get("earlier_sessions", []), session]
                self.record["earlier_sessions"] = earlier[-_EARLIER_SESSIONS:]
            session = self.record["session"] = new_session(self.now)
            self.record["unmet"], self.record["tried"] = [], []
        session["active"] = self.now
        return session

    def is_double_click(self) -> bool:
        """Whether this is the button that they have only just pressed. Call it once a job."""
        job, (earlier, at) = self.job, self.record.get("clicked") or ("", 0.0)
        button = job.get("button", "")
        self.record["clicked"] = (button, float(job["ts"])) if button else None
        return bool(button) and button == earlier and float(job["ts"]) - at < _DOUBLE_CLICK_SECONDS

    def send(self, name: str, post: Post) -> None:
        send(self.batch, self.conversation, f"{self.entry_id}:{name}", post)

    def note(self, who: str, words: str) -> None:
        """Keep a line for a hand-off card. Staff can read a channel, but not a direct message."""
        direct = is_direct(self.record["channel"])
        if words and (who or direct):
            line = [who, clip(self.masked(words), _LINE_LENGTH)]
            kept = _TRANSCRIPT_LINES if direct else _SUMMARY_LINES
            self.record["transcript"] = [*self.record["transcript"], line][-kept:]

    def masked(self, words: str) -> str:
        """For a card. Staff have no other way to read an address given in a direct message."""
        if is_direct(self.record["channel"]):
            return without_email(words)
        if len(words) > LONGEST_MESSAGE:  # too long to look for products in
            return without_contact_details(words)
        return without_contact_details(words, self.bot.desk.knowledge.library.publishes)

    def count_messages(self, count: int) -> None:
        key = self.bot.key("user", self.job["user"], "messages")
        self.batch.run("SET", key, 0, "NX", "EX", _HOUR)
        self.batch.run("INCRBY", key, count)

    async def commit(self, count: int = 1, **reply: object) -> None:
        """`reply` is the rest of an `Activity`, if the graph replied."""
        bot, batch = self.bot, self.batch
        if self.record["customer"]:
            activity = self._activity(reply)
            for recorder in bot.recorders:
                await recorder.record(batch, activity)
            record = orjson.dumps(self.record).decode()
            batch.run("SET", bot.key("talk", self.conversation), record, "EX", IDLE_SECONDS)
            self._index()
        await bot.workers.commit(self.lease, batch, count)

    def _activity(self, reply: dict[str, Any]) -> Activity:
        handoff, job = self.handoff, self.job
        new_handoff = handoff is not None and handoff["id"] != self.earlier_handoff
        is_written = job["kind"] in ("message", "click")
        if new_handoff or (is_written and handoff and job["channel"] == self.record["channel"]):
            self.open_session()
        # Staff's replies also show that the conversation is still going on.
        if (session := self.record["session"]) and is_written and handoff:
            session["active"] = self.now
        return Activity(
            self.conversation,
            job,
            self.now,
            self.record["customer"],
            session,
            with_people=handoff is not None,
            new_handoff=new_handoff,
            drafts=self.settled,
            **reply,
        )

    def _index(self) -> None:
        """For `forget`, and for catching up after an outage."""
        job, bot = self.job, self.bot
        if job["kind"] in ("message", "click"):
            theirs = bot.key("user", job["user"], "talks")
            self.batch.run("SADD", theirs, self.conversation)
            self.batch.run("EXPIRE", theirs, 2 * IDLE_SECONDS)
            self.batch.run(
                "ZADD", bot.key("active"), self.now, f"{job['channel']} {job['thread_ts']}"
            )


def _new_record(bot: SlackBot, job: Job, now: float) -> ConversationRecord:
    return ConversationRecord(
        customer="",
        channel=job["channel"],
        thread_ts=job["thread_ts"],
        language=bot.desk.settings.language,
        started=now,
        epoch=0,
        transcript=[],
        photos=[],
        asking=False,
        question="",
        handoff=None,
        session=None,
    )
