"""What Redis guarantees around a payout: one payer at a time, and the entry on disk first."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from redis.asyncio import Redis
from redis.asyncio.lock import Lock
from redis.exceptions import RedisError, ResponseError

from tools.lease import LEASE_SECONDS, PAYING, LeaseTerm, safe_until

FSYNC_WAIT_MS = 1500


@asynccontextmanager
async def lease(redis: Redis, key: str) -> AsyncIterator[bool]:
    """Whether this replica got it. It is renewed while held, so it outlives only a short death."""
    lock = redis.lock(key, timeout=LEASE_SECONDS, blocking=False, thread_local=False)
    hold = LeaseTerm(valid_until=safe_until())
    if not await lock.acquire():
        yield False
        return
    renewing, before = asyncio.create_task(_renew(lock, hold)), PAYING.set(hold)
    try:
        yield True
    finally:
        PAYING.reset(before)
        renewing.cancel()
        with suppress(RedisError):
            await lock.release()


async def _renew(lock: Lock, hold: LeaseTerm) -> None:
    while True:
        await asyncio.sleep(LEASE_SECONDS / 3)
        with suppress(RedisError):
            until = safe_until()
            await lock.reacquire()
            hold.valid_until = until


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
