"""Work under a lease in Redis, kept from Slack and from payment services once the lease is over.

They cannot check the lease themselves, and another replica may have done the work meanwhile.
"""

import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

import aiohttp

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

# The lease on the payout that this task is making.
PAYING: ContextVar[LeaseTerm | None] = ContextVar("paying", default=None)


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
