"""Thumbs up and down: one for each person and answer, and they may change it."""

from datetime import date
from typing import NotRequired, TypedDict

from bot.insights.anonymity import anonymous_question
from bot.insights.figures import KEPT_SECONDS, Figures
from bot.insights.gaps import GapQuestion, Gaps
from bot.insights.results import take_vote
from bot.insights.traces import Traces
from bot.queue.lanes import Batch, Lease
from bot.slack.intake import Job
from bot.support.slack_bot import SlackBot, amend_record, read_records

VOTE_JOB = "vote"


class Vote(TypedDict):
    user: str
    thumb: str  # "up" or "down"
    reply: str
    channel: str
    thread_ts: str
    language: str
    conversation: NotRequired[str]


class Votes:
    """A hash for each person, from a reply to "thumb day gap". Only the learning lane writes."""

    def __init__(self, bot: SlackBot, figures: Figures, traces: Traces, gaps: Gaps) -> None:
        self._bot = bot
        self._figures = figures
        self._traces = traces
        self._gaps = gaps

    async def cast(self, batch: Batch, vote: Vote, new_gap_id: str, now: float) -> bool:
        """Whether it is their first on that answer."""
        user, reply, key = vote["user"], vote["reply"], self._key(vote["user"])
        if earlier := await self._bot.desk.redis.hget(key, reply):
            thumb, day, gap_id = str(earlier).split(" ")
            if thumb == vote["thumb"]:
                return False
            self._figures.add(batch, date.fromisoformat(day), {thumb: -1})
            if gap_id:
                await self._gaps.take_back_vote(batch, gap_id, user, reply)
        today, gap_id = self._figures.day_of(now), ""
        if vote["thumb"] == "down":
            gap_id = await self._file_gap(batch, vote, new_gap_id, now)
        self._figures.add(batch, today, {vote["thumb"]: 1})
        batch.run("HSET", key, reply, f"{vote['thumb']} {today} {gap_id}")
        batch.run("EXPIRE", key, KEPT_SECONDS)
        if conversation := vote.get("conversation"):
            # No `user`: the inbox would take that to be someone who is waiting for a reply.
            job = Job(kind=VOTE_JOB, user="", channel="", thread_ts="", ts="")
            job["action"], job["value"] = vote["thumb"], f"{user} {reply}"
            batch.append(f"in:{conversation}", f"{VOTE_JOB}:{new_gap_id}", job)
        return not earlier

    async def count_in_conversation(self, lease: Lease) -> None:
        """In the conversation's own lane, where its result changes."""
        conversation, job, batch = lease.lane.removeprefix("in:"), lease.entries[0].payload, Batch()
        record = (await read_records(self._bot, [conversation])).get(conversation)
        if record and (session := record.get("session")):
            user, _, reply = job["value"].partition(" ")
            take_vote(session, user, reply, job["action"])
            self._figures.recount(batch, conversation, record["customer"], session)
            amend_record(batch, self._bot, conversation, record)
        await self._bot.workers.commit(lease, batch)

    async def forget(self, batch: Batch, user: str) -> None:
        for earlier in await self._bot.desk.redis.hvals(self._key(user)):
            thumb, day, _ = str(earlier).split(" ")
            self._figures.add(batch, date.fromisoformat(day), {thumb: -1})
        batch.run("DEL", self._key(user))

    async def _file_gap(self, batch: Batch, vote: Vote, new_id: str, now: float) -> str:
        message = vote["reply"].removesuffix(":reply")
        trace = await self._traces.find(vote["channel"], vote["thread_ts"], message)
        documents = self._bot.desk.knowledge.library.documents
        if trace is None or not (text := anonymous_question(trace.question, (), documents)):
            return ""
        link = self._bot.workspace.link(vote["channel"], vote["thread_ts"])
        ask = GapQuestion(text, trace.user, vote["user"], vote["reply"], link)
        return await self._gaps.file(batch, new_id, ask, now, trace.about)

    def _key(self, user: str) -> str:
        return self._bot.key("user", user, "votes")
