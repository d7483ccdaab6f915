"""The parts of the app that a command may need without the rest: Redis, orders and knowledge."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from redis.asyncio import Redis

from bot.errors import SetupError
from bot.progress import ConsoleProgress
from bot.settings import Settings
from bot.storage.connection import check_redis, connect
from bot.storage.format import claim_format
from bot.storage.owner import claim_for_shop
from bot.storage.private import private_redis
from kb.errors import KnowledgeError
from tools.orders.sources import Commerce, open_commerce

if TYPE_CHECKING:
    from kb.added import AddedDocuments
    from kb.embedding import Embedder
    from kb.knowledge import Knowledge


@dataclass(frozen=True)
class Store:
    url: str
    redis: Redis


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    """The shop's Redis. Raises SetupError if the data there is another shop's."""
    async with open_redis(settings) as store:
        await claim_for_shop(store.redis, settings)
        yield store


@asynccontextmanager
async def open_redis(settings: Settings) -> AsyncIterator[Store]:
    """The Redis that REDIS_URL names, or else the shop's private one."""
    with ExitStack() as stack:
        url = settings.redis_url.get_secret_value() or await asyncio.to_thread(
            stack.enter_context, private_redis(settings.state)
        )
        async with connect(url) as redis:
            if problems := await check_redis(redis):
                raise SetupError(problems[0])
            await claim_format(redis, settings.namespace)
            yield Store(url, redis)


def open_orders(settings: Settings, store: Store) -> AbstractAsyncContextManager[Commerce]:
    return open_commerce(
        settings.orders,
        settings.services,
        folder=settings.shop / "orders",
        cache_dir=settings.state / "cache",
        timezone=settings.timezone,
        currency=settings.currency,
        redis=store.redis,
        namespace=settings.namespace,
    )


async def open_knowledge(
    settings: Settings, store: Store, *, patient: bool = True
) -> tuple["Embedder", "AddedDocuments", "Knowledge"]:
    """`patient`: no customer is waiting, so an answer may wait for the reranker."""
    from kb.added import AddedDocuments
    from kb.embedding import Embedder
    from kb.knowledge import Knowledge
    from kb.reranker.runner import Reranker

    # A chat model reads the sections itself.
    reranker = Reranker(patient=patient) if settings.rerank and not settings.model else None
    retriever = None
    if settings.knowledge_base_id:
        from kb.bedrock.retriever import BedrockRetriever

        retriever = BedrockRetriever(settings.knowledge_base_id, settings.model_deadline / 2)
    try:
        embedder = await asyncio.to_thread(Embedder.load, progress=True)
        added = AddedDocuments(store.redis, settings.namespace)
        knowledge = Knowledge(
            settings.shop / "docs",
            settings.state / "cache",
            embedder,
            timezone=settings.timezone,
            currency=settings.currency,
            policy_path=settings.policy.removeprefix("docs/"),
            documents=settings.documents,
            added=added,
            retriever=retriever,
            reranker=reranker,
            progress=ConsoleProgress("Indexing"),
        )
        await knowledge.refresh()
    except KnowledgeError as error:
        raise SetupError(str(error)) from None
    return embedder, added, knowledge
