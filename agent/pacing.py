"""Keeps the event loop's rounds short, however many turns have work to do.

An acknowledgement takes several rounds of the loop, and a round runs all that is ready. With a
hundred answers under way, that could be a hundred sentences to check.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

# Enough for a request to be read, stored and acknowledged between two steps.
_FREE_ROUNDS = 3
_Locks = WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock]
_lines, _fronts = _Locks(), _Locks()

# Long enough for the turn before to have reached its work.
_GAP_SECONDS = 0.002
_CALM_SECONDS = 0.001
_LONGEST_WAIT_SECONDS = 0.05
# About as many as a replica finishes while a model writes one answer.
_ROOM = 64


async def give_way() -> None:
    """Await it before a step that takes milliseconds. Such steps then run one by one, in order."""
    async with _lines.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        await _go_next()


async def _go_next() -> None:
    async with _fronts.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        for _ in range(_FREE_ROUNDS):
            await asyncio.sleep(0)


class TurnPacer:
    """Lets turns begin one at a time, and only while the event loop keeps up.

    A turn mostly waits for its model, so it begins ahead of other turns' steps. But in a long
    rush, turns that all ran together would each finish late: then the line forms in front of the
    work, and turns begin no faster than those under way get on.
    """

    def __init__(self) -> None:
        self._line = asyncio.Lock()
        self._opens_at = 0.0
        self._under_way = 0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._line:
            if (early := self._opens_at - time.monotonic()) > 0:
                await asyncio.sleep(early)
            await (_go_next() if self._under_way < _ROOM else give_way())
            latest = time.monotonic() + _LONGEST_WAIT_SECONDS
            while await _one_round_of_the_loop() > _CALM_SECONDS and time.monotonic() < latest:
                pass
            self._opens_at = time.monotonic() + _GAP_SECONDS
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1


async def _one_round_of_the_loop() -> float:
    started = time.monotonic()
    await asyncio.sleep(0)
    return time.monotonic() - started
