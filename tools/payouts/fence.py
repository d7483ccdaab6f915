"""Stops a payer that stalled past its lease, since another replica may have paid meanwhile.

The idempotency key would catch its request too, but only for a day.
"""

import time
from contextvars import ContextVar
from dataclasses import dataclass

import aiohttp


@dataclass
class Hold:
    until: float  # on the monotonic clock


HOLD: ContextVar[Hold | None] = ContextVar("hold", default=None)


def fence() -> aiohttp.TraceConfig:
    """For the session of a service that moves money."""
    trace = aiohttp.TraceConfig()
    trace.on_request_chunk_sent.append(_check_hold)
    return trace


async def _check_hold(*_: object) -> None:
    """Runs just before a request's body leaves, since a process can stall anywhere on the way."""
    if (hold := HOLD.get()) and time.monotonic() >= hold.until:
        raise aiohttp.ClientConnectionError("the lease on this payout has run out")
