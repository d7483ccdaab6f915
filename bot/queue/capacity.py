"""How much a replica takes on at once, so a backlog of requests waits and customers do not."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext

from bot.queue.lanes import Lease

LANES_AT_ONCE = 512
# A quarter of the Redis connections, which the acks and the renewal of leases need too.
REQUESTS_AT_ONCE = 16
_BACKLOG_WAKES = 100
_REQUESTS, _CARDS, _OTHERS = "refund:", "out:refund:", ""


class Capacity:
    """Requests, their cards and all other lanes each have `LANES_AT_ONCE` places of their own.

    One batch may overfill a share, which then takes nothing until it has drained.
    """

    def __init__(self) -> None:
        self._held: Counter[str] = Counter()
        self._lines: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(REQUESTS_AT_ONCE)
        )

    def fits(self, lane: str) -> bool:
        return self._held[_share(lane)] < LANES_AT_ONCE

    def enter(self, lane: str) -> None:
        self._held[_share(lane)] += 1

    def leave(self, lane: str) -> None:
        self._held[_share(lane)] -= 1

    def choose(self, waiting: Iterable[str]) -> list[str]:
        """The lanes to wake: customers' first, and so few others that the next sweep is soon."""
        lanes: dict[str, list[str]] = {_OTHERS: [], _REQUESTS: [], _CARDS: []}
        for lane in waiting:
            share = _share(lane)
            free = LANES_AT_ONCE - self._held[share]
            if len(lanes[share]) < (free if share == _OTHERS else min(free, _BACKLOG_WAKES)):
                lanes[share].append(lane)
        return [lane for chosen in lanes.values() for lane in chosen]

    def turn(self, lease: Lease) -> AbstractAsyncContextManager[None]:
        """Requests wait in a line for each kind of job, so a click is not behind a sweep."""
        if _share(lease.lane) != _REQUESTS:
            return nullcontext()
        return self._lines[lease.entries[0].payload.get("kind", "")]


def _share(lane: str) -> str:
    return next(share for share in (_REQUESTS, _CARDS, _OTHERS) if lane.startswith(share))
