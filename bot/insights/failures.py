"""The conversations that count as failed, listed for a month so that someone can read them."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

import orjson

from bot.insights.results import failure_of
from bot.queue.lanes import Batch
from bot.support.records import Session
from bot.support.slack_bot import SlackBot

LISTED_DAYS = 30


class FailedConversation(NamedTuple):
    customer: str
    conversation: str
    thread_ts: str  # where it went wrong
    failure: str


class Failures:
    """A sorted set for each day on which conversations began."""

    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot

    def update(
        self, batch: Batch, day: date, conversation: str, customer: str, session: Session
    ) -> None:
        entry, key = "", self._key(day)
        if session["result"] == "failed":
            failure, ts = failure_of(session)
            entry = orjson.dumps([customer, conversation, ts, failure]).decode()
        if session["listed"] not in ("", entry):
            batch.run("ZREM", key, session["listed"])
        if entry not in ("", session["listed"]):
            batch.run("ZADD", key, session["active"], entry)
            last = datetime.combine(day, time(), self._bot.desk.settings.timezone)
            batch.run("EXPIREAT", key, int((last + timedelta(days=LISTED_DAYS)).timestamp()))
        session["listed"] = entry

    async def latest(self, today: date, limit: int) -> tuple[list[FailedConversation], int]:
        """Newest first, and how many there are in all."""
        async with self._bot.desk.redis.pipeline(transaction=False) as pipe:
            for key in self._keys(today):
                pipe.zrevrange(key, 0, limit - 1)
                pipe.zcard(key)
            stored = await pipe.execute()
        entries = [entry for day in stored[::2] for entry in day][:limit]
        return [FailedConversation(*orjson.loads(entry)) for entry in entries], sum(stored[1::2])

    async def forget(self, batch: Batch, today: date, user: str) -> None:
        for key in self._keys(today):
            async for entry, _ in self._bot.desk.redis.zscan_iter(key, f'?"{user}",*', 1000):
                batch.run("ZREM", key, entry)

    def _keys(self, today: date) -> list[str]:
        return [self._key(today - timedelta(days=back)) for back in range(LISTED_DAYS)]

    def _key(self, day: date) -> str:
        return self._bot.key("figures", day.isoformat(), "failed")
