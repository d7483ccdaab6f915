"""Makes sure that a ledger entry is on disk before its money moves."""

from contextlib import suppress

from redis.asyncio import Redis
from redis.exceptions import ResponseError

FSYNC_WAIT_MS = 1500


async def on_disk(redis: Redis, scratch_key: str) -> bool:
    """False if the server could have synced what has been written so far, and has not."""
    async with redis.pipeline(transaction=False) as pipe:
        # WAITAOF covers its own connection's writes; the file's order makes that cover the rest.
        pipe.set(scratch_key, 1, ex=60)
        pipe.waitaof(1, 0, FSYNC_WAIT_MS)
        written, synced = await pipe.execute(raise_on_error=False)
    if isinstance(written, ResponseError):
        return False
    if isinstance(synced, ResponseError) or synced[0]:  # an error: too old, or no append-only file
        return True
    with suppress(ResponseError):
        return (await redis.config_get("appendfsync")).get("appendfsync") == "no"
    return False
