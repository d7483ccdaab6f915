"""The cap on model tokens per day, shared by all replicas."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from zoneinfo import ZoneInfo

from redis.asyncio import Redis

_KEPT_SECONDS = 3 * 24 * 3600


class DailyAllowance:
    """A replica learns the day's total whenever it spends, so asking costs nothing."""

    def __init__(self, redis: Redis, namespace: str, cap: int, timezone: ZoneInfo) -> None:
        self.cap = cap
        self.on_spent: Callable[[str], Awaitable[None]] | None = None
        self._redis = redis
        self._namespace = namespace
        self._timezone = timezone
        self._day, self._used = "", 0

    async def allows(self) -> bool:
        if self._day != self._today():
            await self.used_today()
        return self._used < self.cap

    async def used_today(self) -> int:
        self._day = self._today()
        self._used = int(await self._redis.get(self._key()) or 0)
        return self._used

    async def spend(self, tokens: int) -> None:
        self._day = self._today()
        async with self._redis.pipeline(transaction=False) as pipe:
            pipe.incrby(self._key(), tokens)
            pipe.expire(self._key(), _KEPT_SECONDS)
            self._used, _ = await pipe.execute()
        if self._used >= self.cap and self.on_spent:
            await self.on_spent(self._day)

    def _today(self) -> str:
        return datetime.now(self._timezone).date().isoformat()

    def _key(self) -> str:
        return f"{self._namespace}:tokens:{self._day}"
