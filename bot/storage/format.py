"""Keeps the format of the stored data, and the saver that wrote it, from changing silently."""

from redis.asyncio import Redis

from agent.checkpoints.format import SaverKind, format_key
from bot.errors import SetupError

FORMAT_VERSION = 3


async def claim_format(redis: Redis, namespace: str, saver_kind: SaverKind | None = None) -> None:
    """Records the format and saver in a new Redis, upgrades an older one and refuses a newer.

    A command that runs no graph leaves `saver_kind` out.
    """
    key = format_key(namespace)
    await redis.hsetnx(key, "version", FORMAT_VERSION)
    version = int(await redis.hget(key, "version") or 0)
    refuse_newer(version, "Redis holds data")
    if version < FORMAT_VERSION:
        await _upgrade(redis, namespace)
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


async def _upgrade(redis: Redis, namespace: str) -> None:
    """Entries are converted as they are read. The new number keeps older programs away from them.

    Stopping midway does no harm, and neither do two replicas that upgrade together.
    """
    # Format 1 listed a waiting refund's pending writes here, and nothing else deletes these.
    async for key in redis.scan_iter(f"{namespace}:write_keys_zset:*", count=1000):
        await redis.delete(key)
    # Formats 1 and 2 let a closed refund's card be forgotten, but `forget` must find it.
    async for key in redis.scan_iter(f"{namespace}:cards:refund:*", count=1000):
        await redis.persist(key)
    await redis.hset(format_key(namespace), "version", FORMAT_VERSION)


def refuse_newer(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise SetupError(
            f"{what} in format {version}, from a newer Deskhand; this one reads up to format "
            f"{FORMAT_VERSION}. Upgrade Deskhand."
        )
