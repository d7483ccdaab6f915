"""Keeps the event loop's rounds short, however many turns have work to do.

An acknowledgement takes several rounds of the loop, and a round runs all that is ready. With a
hundred answers under way, that could be a hundred sentences to check.
"""

import asyncio
from weakref import WeakValueDictionary

# Enough for a request to be read, stored and acknowledged between two steps.
_FREE_ROUNDS = 3
_lines: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()


async def give_way() -> None:
    """Await it before a step that takes milliseconds. Such steps then run one by one, in order."""
    async with _lines.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        for _ in range(_FREE_ROUNDS):
            await asyncio.sleep(0)
