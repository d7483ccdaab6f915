"""Redis connection pools that wait for a free connection and never send a command twice."""

import asyncio
from collections.abc import Iterable

from redis import exceptions
from redis.asyncio import BlockingConnectionPool
from redis.asyncio.connection import AbstractConnection

CONNECTIONS = 64
TIMEOUT_SECONDS = 5


def connection_pool(url: str, *, decode: bool) -> BlockingConnectionPool:
    pool = BlockingConnectionPool.from_url(
        url,
        decode_responses=decode,
        max_connections=CONNECTIONS,
        timeout=TIMEOUT_SECONDS,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
    )
    # The URL has chosen the class: TCP, TLS or a Unix socket.
    chosen = pool.connection_class
    pool.connection_class = type(chosen.__name__, (_Cancellable, chosen), {})
    return pool


class _Cancellable(AbstractConnection):
    """Times a write without `asyncio.wait_for`, which redis-py uses.

    On Python 3.11 that starts a task for each command, and swallows a cancellation that arrives
    as the write ends, so that a loop which was told to stop runs on.
    """

    async def send_packed_command(
        self, command: bytes | str | Iterable[bytes], check_health: bool = True
    ) -> None:
        if not self.is_connected:
            await self.connect()  # type: ignore[no-untyped-call]
        timeout, self.socket_timeout = self.socket_timeout, None
        try:
            async with asyncio.timeout(timeout):
                await super().send_packed_command(command, check_health)
        except TimeoutError:
            raise exceptions.TimeoutError("Timeout writing to Redis") from None
        finally:
            self.socket_timeout = timeout
