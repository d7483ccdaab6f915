"""Keeps the Bedrock Knowledge Base in sync with the documents, from one replica at a time."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress

import structlog
from redis.asyncio import Redis
from redis.exceptions import RedisError

from kb.bedrock.ingestion import NotProvisioned
from kb.bedrock.sync import Report, sync
from kb.errors import KnowledgeError
from kb.knowledge import Knowledge
from kb.library import Library
from tools.lease import LEASE_SECONDS, LeaseLost, lease

log = structlog.get_logger()

WATCH_SECONDS = 0.5
RETRY_SECONDS = 60.0
REMIND_SECONDS = 7 * 86_400


async def keep_synced(
    knowledge: Knowledge,
    knowledge_base_id: str,
    redis: Redis,
    namespace: str,
    on_failure: Callable[[str], Awaitable[None]],
) -> None:
    """Syncs now and after each change, one replica at a time, until cancelled.

    `on_failure` gets a message for the admins, once for each cause across all replicas.
    Someone else's Knowledge Base is never written to.
    """

    async def tell(message: str) -> None:
        log.warning("knowledge_base_sync_failed", cause=message)
        told = f"{namespace}:bedrock:told:{hashlib.sha256(message.encode()).hexdigest()[:24]}"
        with suppress(RedisError):
            if await redis.set(told, 1, nx=True, ex=REMIND_SECONDS):
                await on_failure(message)

    synced = None
    while True:
        while knowledge.library is synced:
            await asyncio.sleep(WATCH_SECONDS)
        try:
            synced, report = await sync_alone(knowledge, knowledge_base_id, redis, namespace)
        except NotProvisioned:
            log.info("knowledge_base_is_read_only")
            await asyncio.Event().wait()  # Not a return, which would look like a crash.
        except (RedisError, LeaseLost):
            await asyncio.sleep(LEASE_SECONDS)
        except KnowledgeError as error:
            await tell(str(error))
            await asyncio.sleep(RETRY_SECONDS)
        else:
            if causes := "; ".join(f"{each.path}: {each.cause}" for each in report.failed[:10]):
                await tell(f"The Knowledge Base could not take every document. {causes}")


async def sync_alone(
    knowledge: Knowledge, knowledge_base_id: str, redis: Redis, namespace: str
) -> tuple[Library, Report]:
    """Waits for any other replica's sync to end. Raises LeaseLost."""
    while True:
        async with lease(redis, f"{namespace}:bedrock:syncing") as held:
            if held:
                # Read only now: an earlier version would undo the other replica's work.
                library = knowledge.library
                syncing = asyncio.create_task(sync(library, knowledge_base_id))
                try:
                    while not (await asyncio.wait([syncing], timeout=WATCH_SECONDS))[0]:
                        held.ensure()
                    return library, syncing.result()
                finally:
                    syncing.cancel()
        await asyncio.sleep(WATCH_SECONDS)
