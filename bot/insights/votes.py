"""Thumbs up and down: one for each person and answer, and they may change it."""

from datetime import date
from typing import TypedDict

from bot.insights.anonymity import anonymous_question
from bot.insights.figures import KEPT_SECONDS, Figures
from bot.insights.gaps import Ask, Gaps
from bot.insights.traces import Traces
from bot.queue.lanes import Batch
from bot.support.office import Office


class Vote(TypedDict):
    user: str
    thumb: str  # "up" or "down"
    reply: str
    channel: str
    thread_ts: str
    language: str


class Votes:
    """A hash for each person, from a reply to "thumb day gap". Only the learning lane writes."""

    def __init__(self, office: Office, figures: Figures, traces: Traces, gaps: Gaps) -> None:
        self._office = office
        self._figures = figures
        self._traces = traces
        self._gaps = gaps

    async def cast(self, batch: Batch, vote: Vote, new_gap_id: str, now: float) -> None:
        user, reply, key = vote["user"], vote["reply"], self._key(vote["user"])
        if earlier := await self._office.desk.redis.hget(key, reply):
            thumb, day, gap_id = str(earlier).split(" ")
            if thumb == vote["thumb"]:
                return
            self._figures.add(batch, date.fromisoformat(day), {thumb: -1})
            if gap_id:
                await self._gaps.take_back_vote(batch, gap_id, user, reply)
        today, gap_id = self._figures.day_of(now), ""
        if vote["thumb"] == "down" and (ask := await self._ask_behind(vote)):
            gap_id = await self._gaps.file(batch, new_gap_id, ask, now)
        self._figures.add(batch, today, {vote["thumb"]: 1})
        batch.run("HSET", key, reply, f"{vote['thumb']} {today} {gap_id}")
        batch.run("EXPIRE", key, KEPT_SECONDS)

    async def forget(self, batch: Batch, user: str) -> None:
        for earlier in await self._office.desk.redis.hvals(self._key(user)):
            thumb, day, _ = str(earlier).split(" ")
            self._figures.add(batch, date.fromisoformat(day), {thumb: -1})
        batch.run("DEL", self._key(user))

    async def _ask_behind(self, vote: Vote) -> Ask | None:
        message = vote["reply"].removesuffix(":reply")
        trace = await self._traces.find(vote["channel"], vote["thread_ts"], message)
        documents = self._office.desk.knowledge.library.documents
        if trace is None or not (text := anonymous_question(trace.question, (), documents)):
            return None
        return Ask(text, trace.user, vote["user"], vote["reply"])

    def _key(self, user: str) -> str:
        return self._office.key("user", user, "votes")
