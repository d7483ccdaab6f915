"""Kills a worker at a chosen step: just before, or just after, one of its writes to Redis."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ConnectionError as RedisGone

from bot.queue.lanes import HELD

_READ = re.compile(
    r"M?GET|H(?:GET|KEYS|SCAN)\w*|Z\w*(?:RANGE|CARD)\w*|EXISTS|TIME|TTL"
    r"|(?:UN)?WATCH|JSON\.M?GET|FT\.SEARCH|CLIENT|HELLO"
)


class Step(NamedTuple):
    """Counted for each lane and command, since lanes run side by side in no fixed order."""

    lane: str
    command: str
    side: str
    number: int


class Reaper:
    """Calls to Slack and the payment services lie between the steps.

    At the fatal one the worker loses Redis for good, so that it can neither clean up nor save
    anything, as if it had been killed. A case is anything that can be a dict's key.
    """

    def __init__(self, monkeypatch):
        self.deaths = {}
        self.on_death = lambda case: None
        self._taken = defaultdict(Counter)
        self._fatal = {}
        self._watched = {}
        self._dead = set()
        send = AbstractConnection.send_packed_command

        async def send_or_die(connection, command, check_health=True):
            write = _write_in(command if isinstance(command, bytes) else b"".join(command))
            if self._survives(write, "before"):
                await send(connection, command, check_health)
                if self._survives(write, "after"):
                    return
                await connection.read_response()  # so that the write has happened
            await connection.disconnect()
            raise RedisGone

        monkeypatch.setattr(AbstractConnection, "send_packed_command", send_or_die)

    def watch(self, case, fatal, **lanes):
        """`fatal` is None for a case that is only there to show which steps there are."""
        self._watched |= {lane: (case, name) for name, lane in lanes.items()}
        self._fatal[case] = fatal

    def steps(self, first, second):
        """Those of two undisturbed cases: the first to run also loads Redis's scripts."""
        both = self._taken[first] & self._taken[second]
        return [Step(*kind, n + 1) for kind, count in both.items() for n in range(count)]

    def is_yet_to_die(self, lane):
        return lane in self._watched and self._watched[lane][0] not in self.deaths

    def _survives(self, write, side):
        if (lease := HELD.get()) is None or lease.lane not in self._watched:
            return True
        (case, lane), worker = self._watched[lease.lane], (lease.lane, lease.token)
        if write and worker not in self._dead:
            self._taken[case][lane, write, side] += 1
            step = Step(lane, write, side, self._taken[case][lane, write, side])
            if step == self._fatal[case]:
                self._dead.add(worker)
                self.deaths[case] = step
                self.on_death(case)
        return worker not in self._dead


def _write_in(packed):
    """The first command's name, and its script if it runs one; "" for a read."""
    words = [word.decode(errors="replace") for word in packed.split(b"\r\n", 5)[2:5:2]]
    if words[0] == "EVALSHA":
        return f"script {words[1][:6]}"
    return "" if _READ.fullmatch(words[0]) else words[0]
