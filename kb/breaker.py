"""Keeps a failing service from being waited for on every turn."""

import time
from collections.abc import Callable


class Breaker:
    """After a failure, refuses calls for `cooldown` seconds, then lets a single one try."""

    def __init__(self, cooldown: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._cooldown = cooldown
        self._clock = clock
        self._retry_at: float | None = None

    @property
    def is_open(self) -> bool:
        """Whether the service failed last time, and has not answered since."""
        return self._retry_at is not None

    def allows(self) -> bool:
        """Whether to call now. Report the outcome with `failed` or `succeeded`."""
        if self._retry_at is None:
            return True
        if self._clock() < self._retry_at:
            return False
        # The others keep away during the trial, and a trial that never reports is repeated.
        self.failed()
        return True

    def failed(self) -> None:
        self._retry_at = self._clock() + self._cooldown

    def succeeded(self) -> None:
        self._retry_at = None
