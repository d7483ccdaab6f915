"""A limit on how often something is tried, such as a guess or a mailed code."""

import secrets

from redis.asyncio import Redis

from tools.clock import redis_now


class Attempts:
    def __init__(self, redis: Redis, prefix: str, limit: int, window_seconds: int) -> None:
        self.limit = limit
        self._redis = redis
        self._prefix = prefix
        self._window = window_seconds

    async def charge(self, who: str, count: int = 1) -> tuple[int, list[str]]:
        """Count attempts before they are made, so that parallel ones cannot pass the limit.

        Gives the attempts within the window with these, and tickets for `release`.
        """
        now = (await redis_now(self._redis)).timestamp()
        key = self._prefix + who
        tickets = [secrets.token_hex(8) for _ in range(min(count, self.limit + 1))]
        async with self._redis.pipeline() as pipe:
            pipe.zremrangebyscore(key, "-inf", now - self._window)
            if tickets:
                pipe.zadd(key, dict.fromkeys(tickets, now))
                pipe.expire(key, self._window)
            pipe.zcard(key)
            *_, attempts = await pipe.execute()
        return attempts, tickets

    async def release(self, who: str, tickets: list[str]) -> None:
        await self._redis.zrem(self._prefix + who, *tickets)
