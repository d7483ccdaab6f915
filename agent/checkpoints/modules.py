"""langgraph-checkpoint-redis, for servers with the JSON and Search modules."""

from typing import Any

import orjson
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)
from langgraph.checkpoint.redis.aio import AsyncRedisSaver
from langgraph.checkpoint.redis.key_registry import AsyncCheckpointKeyRegistry
from langgraph.checkpoint.redis.util import to_storage_safe_id, to_storage_safe_str
from redis.asyncio import Redis
from redis.exceptions import ResponseError
from redisvl.exceptions import RedisSearchError  # type: ignore[import-untyped]

from agent.checkpoints.base import CONVERSATION_CHECKPOINT, Saver, address, strict_json


class ModulesSaver(Saver, AsyncRedisSaver):
    """The library's saver with every key under the namespace.

    Conversations are stored in the library's own layout, so its methods read, list and delete
    them, but with one round trip each way where it takes four or five.
    """

    _redis: Redis

    def __init__(self, redis: Redis, namespace: str) -> None:
        super().__init__(
            redis_client=redis,
            checkpoint_prefix=f"{namespace}:checkpoint",
            checkpoint_write_prefix=f"{namespace}:checkpoint_write",
        )
        self._namespace = namespace
        self._documents = redis.json()

    async def try_setup(self) -> bool:
        """False if the server refuses the indexes, as Valkey and databases other than 0 do."""
        # Another replica may create either index between the library's check and its attempt.
        for _ in range(3):
            try:
                await self.asetup()
            except RedisSearchError as error:
                if not isinstance(error.__cause__, ResponseError):
                    raise
            else:
                self._key_registry = _NamespacedRegistry(self._redis, self._namespace)
                return True
        return False

    async def load_conversation(self, thread_id: str) -> CheckpointTuple | None:
        document: Any = await self._documents.get(self._conversation_key(thread_id))
        if document is None:
            return None
        metadata = orjson.loads(document["metadata"])
        place = address(thread_id, CONVERSATION_CHECKPOINT)
        return CheckpointTuple(place, document["checkpoint"], metadata, None, [])

    async def save_conversation(
        self, thread_id: str, checkpoint: Checkpoint, metadata: CheckpointMetadata, ttl: int
    ) -> None:
        key = self._conversation_key(thread_id)
        document = {
            "thread_id": to_storage_safe_id(thread_id),
            "checkpoint_ns": to_storage_safe_str(""),
            "checkpoint_id": CONVERSATION_CHECKPOINT,
            "parent_checkpoint_id": "",
            "checkpoint": checkpoint,
            "metadata": strict_json(metadata).decode(),
        }
        async with self._redis.pipeline() as transaction:
            transaction.execute_command("JSON.SET", key, "$", strict_json(document))
            transaction.expire(key, ttl)
            transaction.set(self._make_redis_checkpoint_latest_key(thread_id, ""), key, ex=ttl)
            await transaction.execute()

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
        stream_mode: str = "values",
    ) -> RunnableConfig:
        strict_json(checkpoint["channel_values"])  # The library would store Decimal("24") as 0.
        return await super().aput(config, checkpoint, metadata, new_versions, stream_mode)

    async def adelete_thread(self, thread_id: str) -> None:
        await super().adelete_thread(thread_id)
        # The library's search misses an id with a comma, and any id while an index is being built.
        await self._redis.delete(
            self._conversation_key(thread_id), self._make_redis_checkpoint_latest_key(thread_id, "")
        )

    def _conversation_key(self, thread_id: str) -> str:
        return self._make_redis_checkpoint_key(thread_id, "", CONVERSATION_CHECKPOINT)


class _NamespacedRegistry(AsyncCheckpointKeyRegistry):
    """The library gives these keys no prefix, so two namespaces would share pending writes."""

    def __init__(self, redis: Redis, namespace: str) -> None:
        super().__init__(redis)
        self._namespace = namespace

    def make_write_keys_zset_key(self, *place: str) -> str:  # type: ignore[override]
        return f"{self._namespace}:{super().make_write_keys_zset_key(*place)}"
