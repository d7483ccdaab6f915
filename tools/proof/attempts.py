"""The limit on guessing."""

import secrets

from redis.asyncio import Redis

from tools.clock import redis_now

MAX_FAILURES = 5
WINDOW_SECONDS = 3600


class Attempts:
    def __init__(self, redis: Redis, namespace: str) -> None:
        self._redis = redis
        self._prefix = f"{namespace}:proof:failures:"

    async def charge(self, user: str, guesses: int) -> tuple[int, list[str]]:
        """Count guesses before they are judged, so that parallel ones cannot pass the limit.

        Gives the failures of the last hour with these, and tickets for `release`.
        """
        now = (await redis_now(self._redis)).timestamp()
        key = self._prefix + user
        tickets = [secrets.token_hex(8) for _ in range(min(guesses, MAX_FAILURES + 1))]
        async with self._redis.pipeline() as pipe:
            pipe.zremrangebyscore(key, "-inf", now - WINDOW_SECONDS)
            if tickets:
                pipe.zadd(key, dict.fromkeys(tickets, now))
                pipe.expire(key, WINDOW_SECONDS)
            pipe.zcard(key)
            *_, failures = await pipe.execute()
        return failures, tickets

    async def release(self, user: str, tickets: list[str]) -> None:
        await self._redis.zrem(self._prefix + user, *tickets)
