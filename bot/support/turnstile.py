"""Lets turns begin one at a time, and only while the event loop keeps up.

In a rush, turns that all ran together would each finish late, and would hold up the
acknowledgements that Slack waits for. This way the line forms in front of the work.
"""

import asyncio
import time

from agent.pacing import give_way

# Long enough for the turn before to have reached its work.
_GAP_SECONDS = 0.002
_CALM_SECONDS = 0.001
_LONGEST_WAIT_SECONDS = 0.05


class Turnstile:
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
