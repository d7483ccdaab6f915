"""Who has used which details. Only digests are stored, and for good, as a channel's history is."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from redis.asyncio import Redis

# typed:     said in a channel, or standing on an order of theirs. It only keeps others out.
# resident:  a postcode of their own order, so having said it gives no neighbour away.
# proved:    they proved an order with it, and later copying cannot take it from them.
# profile:   an address on their Slack profile, or proved by a code. It outranks all the rest.
Standing = Literal["typed", "resident", "proved", "profile"]


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


class Claims:
    def __init__(self, redis: Redis, namespace: str) -> None:
        self._redis = redis
        self._prefix = f"{namespace}:proof:detail:"

    async def note(self, user: str, details: Iterable[str]) -> None:
        async with self._redis.pipeline(transaction=False) as pipe:
            for detail in details:
                pipe.hsetnx(self._prefix + digest(detail), digest(detail, user), "typed")
            await pipe.execute()

    async def grant(self, user: str, detail: str, standing: Standing) -> None:
        await self._redis.hset(self._prefix + digest(detail), digest(detail, user), standing)

    async def usable(self, user: str, detail: str) -> bool:
        """Typing a detail first earns nothing: once two people have, it serves neither."""
        own, others = await self._standings(user, detail)
        return own in ("proved", "profile") or others <= {"resident"}

    async def holds(self, user: str, detail: str) -> bool:
        return (await self._standings(user, detail))[0] == "proved"

    async def on_other_profile(self, user: str, email: str) -> bool:
        return "profile" in (await self._standings(user, email))[1]

    async def _standings(self, user: str, detail: str) -> tuple[str, set[str]]:
        standings = await self._redis.hgetall(self._prefix + digest(detail))
        own = standings.pop(digest(detail, user), "")
        return str(own), {str(standing) for standing in standings.values()}
