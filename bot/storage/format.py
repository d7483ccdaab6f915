"""Keeps the format of the stored data, and the saver that wrote it, from changing silently."""

from redis.asyncio import Redis

from agent.checkpoints.record import SaverKind, record_key
from bot.errors import SetupError

FORMAT_VERSION = 1


async def claim_format(redis: Redis, namespace: str, saver_kind: SaverKind | None = None) -> None:
    """Records the format and saver in a new Redis, and refuses one that differs.

    A command that runs no graph leaves `saver_kind` out.
    """
    key = record_key(namespace)
    await redis.hsetnx(key, "version", FORMAT_VERSION)
    refuse_newer(int(await redis.hget(key, "version") or 0), "Redis holds data")
    if saver_kind is None:
        return
    await redis.hsetnx(key, "saver", saver_kind)
    recorded = await redis.hget(key, "saver")
    if recorded != saver_kind:
        raise SetupError(
            f"The conversations at REDIS_URL were written by the {recorded!r} saver, and this "
            f"server allows only the {saver_kind!r} one. Load the JSON and Search modules again, "
            "or move to an empty Redis with `deskhand backup` and `deskhand restore`."
        )


def refuse_newer(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise SetupError(
            f"{what} in format {version}, from a newer Deskhand; this one reads up to format "
            f"{FORMAT_VERSION}. Upgrade Deskhand."
        )
