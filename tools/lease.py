"""Work under a lease in Redis, kept from Slack and from payment services once the lease is over.

They cannot check the lease themselves, and another replica may have done the work meanwhile.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

import aiohttp
from redis.asyncio import Redis
from redis.asyncio.lock import Lock
from redis.exceptions import RedisError

LEASE_SECONDS = 6.0


class LeaseLost(Exception):
    """Another worker may have the work now, so this one must write nothing more."""


@dataclass(kw_only=True)
class LeaseTerm:
    valid_until: float  # on the monotonic clock

    @property
    def ran_out(self) -> bool:
        return time.monotonic() >= self.valid_until

    def ensure(self) -> None:
        if self.ran_out:
            raise LeaseLost


Term = TypeVar("Term", bound=LeaseTerm)

# The lease that this task took with `lease`, such as for a payout.
CURRENT_LEASE: ContextVar[LeaseTerm | None] = ContextVar("lease", default=None)


def safe_until() -> float:
    """Take it before asking Redis for a lease, so that it ends well ahead of the lease there."""
    return time.monotonic() + LEASE_SECONDS * 0.8


def fence(held: ContextVar[Term | None]) -> aiohttp.TraceConfig:
    """For an HTTP session. It checks as a request's body leaves, since a stall can be anywhere."""

    async def check(*_: object) -> None:
        if (lease := held.get()) and lease.ran_out:
            raise aiohttp.ClientConnectionError("the lease has run out")

    trace = aiohttp.TraceConfig()
    trace.on_request_chunk_sent.append(check)
    return trace


@asynccontextmanager
async def lease(redis: Redis, key: str) -> AsyncIterator[LeaseTerm | None]:
    """None if another replica has it. It is renewed while held, and ends soon after a crash."""
    lock = redis.lock(key, timeout=LEASE_SECONDS, blocking=False, thread_local=False)
    hold = LeaseTerm(valid_until=safe_until())
    if not await lock.acquire():
        yield None
        return
    renewing, before = asyncio.create_task(_renew(lock, hold)), CURRENT_LEASE.set(hold)
    try:
        yield hold
    finally:
        CURRENT_LEASE.reset(before)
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
