"""What goes wrong on purpose: Slack's published rate limits, and faults that a test injects."""

import math
import random
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from bot.standin.model import ApiCall

_PER_MINUTE = {
    "chat.startStream": 20,
    "chat.stopStream": 20,
    "conversations.list": 20,
    "users.list": 20,
    "chat.update": 50,
    "chat.delete": 50,
    "conversations.history": 50,
    "conversations.replies": 50,
    "conversations.info": 50,
    "conversations.open": 50,
    "users.conversations": 50,
    "assistant.threads.setStatus": 600,
    "chat.getPermalink": 600,
    "auth.test": 600,
}
_OTHERS_PER_MINUTE = 100


class RateLimits:
    def __init__(self) -> None:
        self._recent: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)

    def retry_after(self, call: ApiCall) -> int:
        """Whole seconds to wait, or 0 when the call may go ahead, which then counts."""
        if call.method == "chat.postMessage":
            channel, most, window = str(call.args.get("channel")), 1, 1
        else:
            channel, most, window = "", _PER_MINUTE.get(call.method, _OTHERS_PER_MINUTE), 60
        recent, now = self._recent[call.method, channel], time.monotonic()
        while recent and recent[0] <= now - window:
            recent.popleft()
        if len(recent) >= most:
            return math.ceil(recent[0] + window - now)
        recent.append(now)
        return 0


@dataclass
class Fault:
    """Strikes calls of `method` ("*" for any, "response_url" and "download" for those).

    `delay` holds the call back first. Then `status` (429, 500...) or `error` refuses it, or `cut`
    carries it out and drops the connection before the answer. `times=None` never runs out.
    """

    method: str
    status: int | None = None
    error: str | None = None
    delay: float = 0.0
    cut: bool = False
    retry_after: int = 1
    times: int | None = 1
    chance: float = 1.0
    when: Callable[[ApiCall], bool] | None = None
    struck: int = 0

    def strikes(self, call: ApiCall, dice: random.Random) -> bool:
        applies = self.method in ("*", call.method) and self.struck != self.times
        if applies and (self.when is None or self.when(call)) and dice.random() < self.chance:
            self.struck += 1
            return True
        return False
