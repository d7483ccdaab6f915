"""Questions that went unanswered or were voted down, grouped by meaning as they arrive.

Only the learning lane changes them, so no two changes race.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import orjson

from bot.insights.similarity import SAME_MEANING, VectorIndex, differ_in_subject, pack, unpack
from bot.queue.lanes import Batch
from bot.support.slack_bot import SlackBot

KEPT_SECONDS = 30 * 24 * 3600
MOST_GAPS = 2000
_MOST_COMPARED = 20
_RELATED = 0.4
_ASKS_KEPT = 20


class GapQuestion(NamedTuple):
    text: str
    user: str
    voter: str = ""  # who voted the answer down; "" if there was none
    reply: str = ""  # the reply that they voted on
    link: str = ""  # to its thread


@dataclass
class Gap:
    id: str
    vector: str
    asks: list[GapQuestion]  # a sample, oldest first
    unanswered: int = 0
    voted_down: int = 0
    last: float = 0.0
    products: Sequence[str] = ()  # that its questions name or point to

    @property
    def count(self) -> int:
        return self.unanswered + self.voted_down

    @property
    def phrasings(self) -> list[str]:
        """The different ones, commonest first."""
        return [text for text, _ in Counter(ask.text for ask in self.asks).most_common()]

    def tally(self, ask: GapQuestion, change: int) -> None:
        self.voted_down += change if ask.voter else 0
        self.unanswered += 0 if ask.voter else change


class Gaps:
    def __init__(self, bot: SlackBot) -> None:
        self._redis, self._embedder = bot.desk.redis, bot.desk.embedder
        self._groups, self._ranks, self._times = (
            bot.key("gaps", name) for name in ("groups", "ranks", "times")
        )
        # This replica's copy of the vectors, as they were at a moment on Redis's clock.
        self._index, self._read_up_to = VectorIndex(), 0.0

    async def count(self) -> int:
        return int(await self._redis.zcard(self._ranks))

    async def commonest(self, limit: int) -> list[Gap]:
        return await self._load(await self._redis.zrevrange(self._ranks, 0, limit - 1))

    async def get(self, gap_id: str) -> Gap | None:
        return next(iter(await self._load([gap_id])), None)

    async def related(self, question: str, limit: int) -> list[Gap]:
        await self._catch_up()
        vector = self._embedder.embed_query(question)
        return await self._load(self._index.nearest(vector, _RELATED, limit))

    async def file(
        self, batch: Batch, new_id: str, ask: GapQuestion, now: float, products: Sequence[str] = ()
    ) -> str:
        """Add a question to the gap that means the same, or to a new one. Gives the gap's id."""
        await self._catch_up()
        vector = self._embedder.embed_query(ask.text)
        near = self._index.nearest(vector, SAME_MEANING, _MOST_COMPARED)
        gaps = await self._load(near)
        for closed in set(near) - {gap.id for gap in gaps}:
            self._index.drop(closed)
        gap = next((gap for gap in gaps if self._belongs(ask, products, gap)), None)
        if gap is None:
            gap = Gap(new_id, pack(vector), [], products=products)
            for rarest in await self._redis.zrange(self._ranks, 0, -MOST_GAPS):
                self.close(batch, str(rarest))
        elif gap.count < _ASKS_KEPT:  # after that it stays put, so that it cannot drift away
            gap.vector = pack(unpack(gap.vector) * gap.count + vector)
        gap.asks, gap.last = _sample([*gap.asks, ask]), now
        gap.tally(ask, 1)
        self._save(batch, gap)
        return gap.id

    async def take_back_vote(self, batch: Batch, gap_id: str, voter: str, reply: str) -> None:
        if gap := await self.get(gap_id):
            gap.asks = [ask for ask in gap.asks if (ask.voter, ask.reply) != (voter, reply)]
            # This vote may have gone already, with its question.
            gap.voted_down = max(gap.voted_down - 1, sum(bool(ask.voter) for ask in gap.asks))
            self._save(batch, gap)

    async def forget(self, batch: Batch, user: str) -> None:
        for gap in await self._load(await self._redis.hkeys(self._groups)):
            if theirs := [ask for ask in gap.asks if user in (ask.user, ask.voter)]:
                for ask in theirs:
                    gap.asks.remove(ask)
                    gap.tally(ask, -1)
                self._save_smaller(batch, gap)

    async def narrow(self, batch: Batch, gap_id: str, left: Sequence[str]) -> None:
        """Keep only these phrasings of a gap. With none, it is closed."""
        if gap := await self.get(gap_id):
            gap.asks = [ask for ask in gap.asks if ask.text in left]
            gap.voted_down = sum(bool(ask.voter) for ask in gap.asks)
            gap.unanswered = len(gap.asks) - gap.voted_down
            self._save_smaller(batch, gap)

    async def expire(self, batch: Batch, now: float) -> None:
        for gap_id in await self._redis.zrangebyscore(self._times, "-inf", now - KEPT_SECONDS):
            self.close(batch, str(gap_id))

    def close(self, batch: Batch, gap_id: str) -> None:
        batch.run("HDEL", self._groups, gap_id)
        batch.run("ZREM", self._ranks, gap_id)
        batch.run("ZREM", self._times, gap_id)

    def _belongs(self, ask: GapQuestion, products: Sequence[str], gap: Gap) -> bool:
        """Whether one answer could do for all of its questions and this one."""
        return set(products) == set(gap.products) and not any(
            differ_in_subject(self._embedder, ask.text, text) for text in gap.phrasings
        )

    def _save_smaller(self, batch: Batch, gap: Gap) -> None:
        """Its vector must no longer owe anything to the questions that were taken out."""
        if gap.asks:
            gap.vector = pack(self._embedder.embed_query(gap.phrasings[0]))
            self._index.put(gap.id, unpack(gap.vector))
        self._save(batch, gap)

    def _save(self, batch: Batch, gap: Gap) -> None:
        if not gap.asks or gap.count <= 0:
            self.close(batch, gap.id)
            return
        batch.run("HSET", self._groups, gap.id, orjson.dumps(gap, default=tuple).decode())
        # The fraction puts the more recent of two equally common gaps first.
        batch.run("ZADD", self._ranks, gap.count + gap.last / 1e10, gap.id)
        batch.run("ZADD", self._times, gap.last, gap.id)
        for key in (self._groups, self._ranks, self._times):
            batch.run("EXPIRE", key, KEPT_SECONDS)

    async def _load(self, ids: Sequence[Any]) -> list[Gap]:
        stored = await self._redis.hmget(self._groups, list(ids)) if ids else []
        records = [orjson.loads(raw) for raw in stored if raw]
        return [
            Gap(**each | {"asks": [GapQuestion(*ask) for ask in each["asks"]]}) for each in records
        ]

    async def _catch_up(self) -> None:
        if len(self._index) > 2 * MOST_GAPS:  # most have been closed by now
            self._index, self._read_up_to = VectorIndex(), 0.0
        changed = cast(
            list[tuple[str, float]],
            await self._redis.zrangebyscore(
                self._times, f"({self._read_up_to}", "+inf", withscores=True
            ),
        )
        for gap in await self._load([gap_id for gap_id, _ in changed]):
            self._index.put(gap.id, unpack(gap.vector))
        self._read_up_to = changed[-1][1] if changed else self._read_up_to


def _sample(asks: list[GapQuestion]) -> list[GapQuestion]:
    """When it is full, a repeated phrasing goes before a different one."""
    if len(asks) > _ASKS_KEPT:
        counts = Counter(ask.text for ask in asks)
        asks.remove(next((ask for ask in asks if counts[ask.text] > 1), asks[0]))
    return asks
