"""Every request, kept for good. Each change is one compare-and-set on its order."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TypeVar

import orjson
from pydantic import TypeAdapter
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline
from redis.exceptions import WatchError

from tools.clock import redis_now
from tools.ledger.erasure import erased
from tools.ledger.request import PEOPLE, Request
from tools.ledger.totals import Totals, increments, read_totals
from tools.ledger.upgrade import upgraded
from tools.orders.numbers import number_key

PAGE = 500
CLAIM_SECONDS = 8
_LONGEST_WAIT = {"payout": 300.0, "service": 3600.0}
_REREAD_SECONDS = 600
_FINAL_AFTER = timedelta(days=31)  # Stripe says that a bank may take 30 to send a refund back
_GIVE_UP_AFTER = timedelta(days=60)

_CLAIM = """
local now = redis.call('TIME')
now = now[1] + now[2] / 1e6
local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, ARGV[2])
for _, id in ipairs(ids) do redis.call('ZADD', KEYS[1], now + ARGV[1], id) end
return ids
"""

T = TypeVar("T")


@dataclass(frozen=True)
class Reminder:
    request: Request
    key: str  # the same on every replica until the next reminder is due


class Ledger:
    def __init__(self, redis: Redis, namespace: str) -> None:
        self.redis = redis
        self.namespace = namespace
        self._prefix = f"{namespace}:ledger:"
        self._json = TypeAdapter(Request)
        self._claim = redis.register_script(_CLAIM)

    async def now(self) -> datetime:
        return await redis_now(self.redis)

    async def get(self, id: str) -> Request | None:
        return next(iter(await self._load(self.redis, [id])), None)

    async def for_order(self, number: str) -> list[Request]:
        """Oldest first."""
        return await self._of_order(self.redis, number)

    async def for_user(self, user: str, limit: int = 50) -> list[Request]:
        """Newest first."""
        ids = await self.redis.zrevrange(f"{self._prefix}user:{user}", 0, limit - 1)
        return await self._load(self.redis, ids)

    async def open(self) -> list[Request]:
        """All that wait for a person, oldest first."""
        return [request for request in await self._unfinished() if request.waiting_for in PEOPLE]

    async def all(
        self, since: datetime | None = None, until: datetime | None = None
    ) -> AsyncIterator[Request]:
        """Those requested from `since` and before `until`, oldest first, without practice ones."""
        ids = await self.redis.zrangebyscore(
            self._prefix + "all",
            since.timestamp() if since else "-inf",
            f"({until.timestamp()}" if until else "+inf",
        )
        for start in range(0, len(ids), PAGE):
            for request in await self._load(self.redis, ids[start : start + PAGE]):
                yield request

    async def totals(self, since: datetime, until: datetime | None = None) -> Totals:
        """To the hour."""
        return await read_totals(
            self.redis, self._prefix + "day:", since, until or await self.now()
        )

    async def change(
        self, number: str, decide: Callable[[list[Request], datetime], tuple[Request | None, T]]
    ) -> T:
        """Store the entry that `decide` makes of an order's entries, and give its other result.

        `decide` runs again if any of them changed meanwhile, so it must have no effects.
        """
        while True:
            async with self.redis.pipeline() as pipe:
                try:
                    await pipe.watch(self._order_key(number))
                    requests, now = await self._of_order(pipe, number), await redis_now(pipe)
                    new, result = decide(requests, now)
                    old = next((r for r in requests if new and r.id == new.id), None)
                    if new is not None and new != old:
                        pipe.multi()  # type: ignore[no-untyped-call]
                        self._write(pipe, old, new, now)
                        await pipe.execute()
                except WatchError:
                    continue
                return result

    async def update(
        self, request: Request, edit: Callable[[Request, list[Request], datetime], Request]
    ) -> Request:
        """`change` for one entry: `edit` gets it as it is now, and the order's other entries."""

        def decide(requests: list[Request], now: datetime) -> tuple[Request, Request]:
            current = next(other for other in requests if other.id == request.id)
            new = erased(edit(current, [r for r in requests if r is not current], now))
            return new, new

        return await self.change(request.scope, decide)

    async def mark_told(self, id: str, count: int) -> None:
        """Record that people have been told of the first `count` steps."""
        if request := await self.get(id):
            await self.update(
                request, lambda r, _, __: replace(r, told=min(max(r.told, count), len(r.steps)))
            )

    async def due(self, limit: int = 100) -> list[str]:
        """Claim, for some seconds, entries with untold steps or a payout to drive."""
        return list(await self._claim([self._prefix + "due"], [CLAIM_SECONDS, limit]))

    async def postpone(self, request: Request) -> None:
        """Come back later to an entry that a service could not finish."""

        # Watched, so that a step made meanwhile is never put off.
        async with self.redis.pipeline() as pipe:
            await pipe.watch(self._order_key(request.scope))
            (current,), now = await self._load(pipe, [request.id]), await redis_now(pipe)
            if current.told == len(current.steps) and current.waiting_for in _LONGEST_WAIT:
                pipe.multi()  # type: ignore[no-untyped-call]
                pipe.zadd(self._prefix + "due", {request.id: _next_look(current, now)})
                with suppress(WatchError):
                    await pipe.execute()

    async def watched(self, limit: int = 50) -> list[Request]:
        """Claim, for some seconds, entries whose order or payment is due for another look."""
        ids = await self._claim([self._prefix + "watched"], [CLAIM_SECONDS, limit])
        return await self._load(self.redis, ids)

    async def watch_again(self, request: Request, *, answered: bool) -> None:
        """Plan the next look, or end the watch over a payment that has proved final."""
        async with self.redis.pipeline() as pipe:
            await pipe.watch(self._order_key(request.scope))
            (current,), now = await self._load(pipe, [request.id]), await redis_now(pipe)
            pipe.multi()  # type: ignore[no-untyped-call]
            self._watch(pipe, current, now, _FINAL_AFTER if answered else _GIVE_UP_AFTER)
            with suppress(WatchError):
                await pipe.execute()

    async def watch_now(self) -> None:
        """Bring forward the next look at every open entry, since the orders have changed."""
        key = self._prefix + "watched"
        ids = [str(id) for id in await self.redis.zrange(self._prefix + "open", 0, -1)]
        if first_time := not await self.redis.exists(key + ":begun"):  # format 1 watched nothing
            since = await self.now() - _FINAL_AFTER
            ids += [r.id async for r in self.all() if r.may_be_reversed and r.steps[-1].at > since]
        if ids:
            await self.redis.zadd(key, dict.fromkeys(ids, 0))
        if first_time:
            await self.redis.set(key + ":begun", 1)

    async def overdue(self, after: timedelta) -> list[Reminder]:
        """Unfinished entries to chase: once they have stood still for `after`, and then daily."""
        now, sent = await self.now(), await self.redis.hgetall(self._prefix + "reminded")
        reminders = []
        for request in await self._unfinished():
            moved = max(n for n, step in enumerate(request.steps) if step.kind != "photos")
            days = (now - request.steps[moved].at - after).days
            key = f"{request.id}:{moved}:{days}"
            if days >= 0 and not request.practice and sent.get(request.id) != key:
                reminders.append(Reminder(request, key))
        return reminders

    async def mark_reminded(self, reminder: Reminder) -> None:
        await self.redis.hset(self._prefix + "reminded", reminder.request.id, reminder.key)

    async def forget(self, user: str) -> int:
        """Keep only the money facts of this user's entries. Gives how many there were."""
        requests = await self.for_user(user, limit=0)
        for request in requests:
            await self.update(request, lambda current, _, __: replace(current, forgotten=True))
        return len(requests)

    def _order_key(self, number: str) -> str:
        return f"{self._prefix}order:{number_key(number)}"

    async def _unfinished(self) -> list[Request]:
        return await self._load(self.redis, await self.redis.zrange(self._prefix + "open", 0, -1))

    async def _of_order(self, redis: Redis, number: str) -> list[Request]:
        requests = await self._load(redis, await redis.hkeys(self._order_key(number)))
        return sorted(requests, key=lambda request: request.created_at)

    async def _load(self, redis: Redis, ids: Sequence[object]) -> list[Request]:
        stored = await redis.mget([f"{self._prefix}entry:{id}" for id in ids]) if ids else []
        return [self._json.validate_python(upgraded(orjson.loads(e))) for e in stored if e]

    def _watch(self, pipe: Pipeline, request: Request, now: datetime, limit: timedelta) -> None:
        key, waited = self._prefix + "watched", now - request.steps[-1].at
        if request.waiting_for in PEOPLE:
            pipe.zadd(key, {request.id: now.timestamp() + _REREAD_SECONDS})
        elif request.may_be_reversed and waited < limit:
            pause = min(max(waited.total_seconds() / 2, 5), 6 * 3600)
            pipe.zadd(key, {request.id: now.timestamp() + pause})
        else:
            pipe.zrem(key, request.id)

    def _write(self, pipe: Pipeline, old: Request | None, new: Request, now: datetime) -> None:
        prefix, created = self._prefix, {new.id: new.created_at.timestamp()}
        pipe.set(f"{prefix}entry:{new.id}", self._json.dump_json(new))
        pipe.hincrby(self._order_key(new.scope), new.id)  # what `change` watches
        if old is None:
            pipe.zadd(f"{prefix}user:{new.user}", created)
        elif old.user and not new.user:
            pipe.zrem(f"{prefix}user:{old.user}", new.id)
        if new.waiting_for:
            pipe.zadd(prefix + "open", created)
        else:
            pipe.zrem(prefix + "open", new.id)
            pipe.hdel(prefix + "reminded", new.id)

        steps = new.steps[len(old.steps) if old else 0 :]
        if steps:
            pipe.zadd(prefix + "due", {new.id: now.timestamp()})
            self._watch(pipe, new, now, _FINAL_AFTER)
        elif new.told == len(new.steps) and new.waiting_for not in _LONGEST_WAIT:
            pipe.zrem(prefix + "due", new.id)
        if not new.practice:
            pipe.zadd(prefix + "all", created)
            for step in steps:
                for day, field, amount in increments(new, step):
                    pipe.hincrby(f"{prefix}day:{day}", field, amount)


def _next_look(request: Request, now: datetime) -> float:
    """The longer it has waited, the less often the service is asked."""
    waited = (now - request.steps[-1].at).total_seconds()
    return now.timestamp() + min(max(waited / 4, 2.0), _LONGEST_WAIT[request.waiting_for or ""])
