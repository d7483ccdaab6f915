"""Lanes: ordered, deduplicated queues in Redis, each drained under a lease."""

import secrets
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import orjson
from redis.asyncio import Redis

from tools.lease import LEASE_SECONDS, LeaseLost, LeaseTerm, safe_until

# Slack's last retry comes within a day, and catching up looks back no further than this.
REMEMBER_SECONDS = 3 * 24 * 3600
_WINDOW = 20

Payload = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    id: str
    payload: Payload


@dataclass
class Lease(LeaseTerm):
    """One worker's hold on a lane, with the first entries waiting there."""

    lane: str
    token: str
    entries: list[Entry]
    # Above 1, an earlier worker had the first entry and may have done any part of it.
    attempt: int

    @property
    def ran_out(self) -> bool:
        """What outlasts a finished lane, such as clearing a status, needs no lease."""
        return bool(self.entries) and super().ran_out


# The lease under which this task, or the task that started it, is working.
HELD: ContextVar[Lease | None] = ContextVar("held", default=None)


@dataclass
class Batch:
    """Writes that happen together or not at all."""

    commands: list[list[str]] = field(default_factory=list)
    entries: list[tuple[str, str, str]] = field(default_factory=list)

    def run(self, *command: str | int | float) -> None:
        self.commands.append([str(word) for word in command])

    def append(self, lane: str, entry_id: str, payload: Mapping[str, Any]) -> None:
        """Add an entry to a lane, unless one with this id was added before."""
        self.entries.append((lane, entry_id, orjson.dumps(payload).decode()))


class Lanes:
    """The Redis side of lanes. Calls with `claim` return leases on lanes that were free."""

    def __init__(self, redis: Redis, namespace: str) -> None:
        self._redis = redis
        self._prefix = f"{namespace}:"
        self._script = redis.register_script((files("bot.queue") / "lanes.lua").read_text())

    def entries_key(self, lane: str) -> str:
        return f"{self._prefix}lane:{lane}"

    async def push(self, batch: Batch, *, claim: bool, under: Lease | None = None) -> list[Lease]:
        """With `under`, nothing is written unless that lease is still held."""
        fence = {"lane": under.lane, "holder": under.token} if under else {}
        return await self._call("push", _token(claim), **fence, **vars(batch))

    async def route(self, route: Payload, *, claim: bool) -> list[Lease]:
        return await self._call("route", _token(claim), route=route)

    async def claim(self, lane: str) -> list[Lease]:
        return await self._call("claim", _token(True), lane=lane)

    async def commit(self, lease: Lease, count: int, batch: Batch) -> list[Lease]:
        """Finish `count` entries and apply the batch. Returns the other lanes that this took."""
        head = lease.entries[0].id
        taken = await self._call(
            "commit", lease.token, lane=lease.lane, head=head, count=count, **vars(batch)
        )
        lease.entries, lease.attempt = [], 1
        if taken and taken[-1].lane == lease.lane:
            rest = taken.pop()
            lease.entries, lease.valid_until = rest.entries, rest.valid_until
        return taken

    async def peek(self, lease: Lease) -> None:
        """Check and extend the lease, and read what has arrived since it was taken."""
        [fresh] = await self._call("peek", lease.token, lane=lease.lane)
        lease.entries, lease.valid_until = fresh.entries, fresh.valid_until

    async def release(self, lease: Lease, delay: float) -> None:
        await self._call("release", lease.token, lane=lease.lane, delay=delay)
        lease.entries = []

    async def renew(self, leases: Iterable[Lease]) -> None:
        held = {lease.lane: lease for lease in leases}
        tokens = {lane: lease.token for lane, lease in held.items()}
        for renewed in await self._call("renew", "", held=tokens):
            held[renewed.lane].valid_until = renewed.valid_until

    async def stranded(self) -> list[str]:
        """Lanes with work that nobody holds, the longest waiting first."""
        return [lease.lane for lease in await self._call("stranded", "")]

    async def newest_message(self) -> float:
        """When the latest routed message was written, by Slack's clock; 0 if there was none."""
        newest = await self._redis.zrange(f"{self._prefix}lanes:heard", -1, -1, withscores=True)
        return float(newest[0][1]) if newest else 0.0

    async def busy(self) -> int:
        """How many lanes have work, held or not."""
        return int(await self._redis.zcard(f"{self._prefix}lanes:due"))

    async def busy_names(self) -> list[str]:
        """The lanes that `busy` counts."""
        return [str(lane) for lane in await self._redis.zrange(f"{self._prefix}lanes:due", 0, -1)]

    async def _call(self, operation: str, token: str, **arguments: Any) -> list[Lease]:
        request = {
            "operation": operation,
            "prefix": self._prefix,
            "token": token,
            "lease": LEASE_SECONDS,
            "remember": REMEMBER_SECONDS,
            "window": _WINDOW,
            **arguments,
        }
        valid_until = safe_until()
        reply = await self._script(args=[orjson.dumps(request)])
        if reply == "lost":
            raise LeaseLost(arguments["lane"])
        return [
            Lease(lane, token, [_entry(raw) for raw in entries], attempt, valid_until=valid_until)
            for lane, attempt, entries in reply
        ]


def _token(claim: bool) -> str:
    return secrets.token_hex(8) if claim else ""


def _entry(raw: str) -> Entry:
    entry_id, _, payload = raw.partition("\n")
    return Entry(entry_id, orjson.loads(payload))
