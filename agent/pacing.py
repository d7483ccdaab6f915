"""Keeps the event loop's rounds short, however many turns have work to do.

An acknowledgement takes several rounds of the loop, and a round runs all that is ready. With a
hundred answers under way, that could be a hundred sentences to check.
"""

import asyncio
import time
from weakref import WeakValueDictionary

# Enough for a request to be read, stored and acknowledged between two steps.
_FREE_ROUNDS = 3
_lines: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()

# Long enough for the turn before to have reached its work.
_GAP_SECONDS = 0.002
_CALM_SECONDS = 0.001
_LONGEST_WAIT_SECONDS = 0.05


async def give_way() -> None:
    """Await it before a step that takes milliseconds. Such steps then run one by one, in order."""
    async with _lines.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        for _ in range(_FREE_ROUNDS):
            await asyncio.sleep(0)


class TurnPacer:
    """Lets turns begin one at a time, and only while the event loop keeps up.

    In a rush, turns that all ran together would each finish late, and would hold up the
    acknowledgements that Slack waits for. This way the line forms in front of the work.
    """

    def __init__(self) -> None:
        self._line = asyncio.Lock()
        self._opens_at = 0.0

    async def wait(self) -> None:
        async with self._line:
            if (early := self._opens_at - time.monotonic()) > 0:
                await asyncio.sleep(early)
            await give_way()  # so that turns begin no faster than those under way get on
            latest = time.monotonic() + _LONGEST_WAIT_SECONDS
            while await _one_round_of_the_loop() > _CALM_SECONDS and time.monotonic() < latest:
                pass
            self._opens_at = time.monotonic() + _GAP_SECONDS


async def _one_round_of_the_loop() -> float:
    started = time.monotonic()
    await asyncio.sleep(0)
    return time.monotonic() - started
