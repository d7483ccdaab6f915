"""The one clock that all replicas share."""

from datetime import UTC, datetime

from redis.asyncio import Redis


async def redis_now(redis: Redis) -> datetime:
    seconds, microseconds = await redis.time()
    return datetime.fromtimestamp(seconds, UTC).replace(microsecond=microseconds)
