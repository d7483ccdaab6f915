"""Which keys change, whoever changes them, as Redis reports it for client-side caches."""

import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from redis.asyncio import Redis
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ResponseError


class ChangesUnknown(Exception):
    """Redis will not report them, or they are too many to keep up with."""


class ChangedKeys:
    def __init__(self, connection: AbstractConnection, channel: str) -> None:
        self._connection = connection
        self.channel = channel

    async def until_published(self) -> set[str]:
        """Those changed since the last call, until a moment after a message on `channel`."""
        keys: set[str] = set()
        while (report := await self._connection.read_response())[0] != "pong":
            if report[1] == self.channel:  # reports can lag behind it, but not behind the pong
                await self._connection.send_command("PING")
            elif report[2] is None:  # the database was flushed
                raise ChangesUnknown
            else:
                keys.update(report[2])
        return keys


@asynccontextmanager
async def changed_keys(redis: Redis, prefixes: Sequence[str]) -> AsyncIterator[ChangedKeys]:
    pool, channel = redis.connection_pool, f"{prefixes[0]}{secrets.token_hex(8)}"
    # In version 2 of the protocol the reports are plain messages, which redis-py passes on.
    options = {k: v for k, v in pool.connection_kwargs.items() if not k.startswith("maint_")}
    connection = pool.connection_class(**{**options, "protocol": 2})
    try:
        try:
            await connection.send_command("CLIENT", "ID")
            own = await connection.read_response()
            named = (word for prefix in prefixes for word in ("PREFIX", prefix))
            for command in (
                ("CLIENT", "TRACKING", "ON", "REDIRECT", own, "BCAST", *named),
                ("SUBSCRIBE", "__redis__:invalidate"),
                ("SUBSCRIBE", channel),
            ):
                await connection.send_command(*command)
                await connection.read_response()
        except ResponseError as error:  # some managed servers withhold it
            raise ChangesUnknown from error
        yield ChangedKeys(connection, channel)
    finally:
        await connection.disconnect()
