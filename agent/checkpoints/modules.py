"""langgraph-checkpoint-redis, for servers with the JSON and Search modules."""

from datetime import timedelta
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    empty_checkpoint,
)
from langgraph.checkpoint.redis.aio import AsyncRedisSaver
from langgraph.checkpoint.redis.jsonplus_redis import JsonPlusRedisSerializer
from redis.asyncio import Redis
from redis.exceptions import ResponseError
from redisvl.exceptions import RedisSearchError  # type: ignore[import-untyped]

from agent.checkpoints.base import CONVERSATION_CHECKPOINT, Saver, address, strict_json


class _PlainJson(JsonPlusRedisSerializer):
    """A conversation holds no interrupt or other object, so nothing need be searched for one."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        return "json", strict_json(obj)


class _StrictSaver(AsyncRedisSaver):
    """The library's saver, with every key under the namespace and only JSON in the state."""

    def __init__(self, redis: Redis, namespace: str, ttl: dict[str, Any] | None = None) -> None:
        super().__init__(
            redis_client=redis,
            ttl=ttl,
            checkpoint_prefix=f"{namespace}:checkpoint",
            checkpoint_write_prefix=f"{namespace}:checkpoint_write",
        )

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
        stream_mode: str = "updates",  # with "values", a cancelled write is sent a second time
    ) -> RunnableConfig:
        strict_json(checkpoint["channel_values"])  # The library would store Decimal("24") as 0.
        return await super().aput(config, checkpoint, metadata, new_versions, stream_mode)


class ModulesSaver(Saver, _StrictSaver):
    def __init__(self, redis: Redis, namespace: str, idle: timedelta) -> None:
        _StrictSaver.__init__(self, redis, namespace)
        # An expiry is set for a whole saver, and requests must have none.
        minutes = idle / timedelta(minutes=1)
        self._expiring = _StrictSaver(redis, namespace, {"default_ttl": minutes})
        self._expiring.serde = _PlainJson()

    async def try_setup(self) -> bool:
        """False if the server refuses the indexes, as Valkey and databases other than 0 do.

        `asetup` would also start a registry of pending writes, whose keys take no prefix. Without
        it, the library finds those writes through their index.
        """
        # Another replica may create either index between the library's check and its attempt.
        for _ in range(3):
            try:
                await self.checkpoints_index.create(overwrite=False)
                await self.checkpoint_writes_index.create(overwrite=False)
            except RedisSearchError as error:
                if not isinstance(error.__cause__, ResponseError):
                    raise
            else:
                return True
        return False

    async def load_conversation(self, thread_id: str) -> dict[str, Any]:
        # Not `aget_tuple`, which would build objects from dicts that look like serialised ones.
        return await self.aget_channel_values(thread_id, "", CONVERSATION_CHECKPOINT)

    async def save_conversation(
        self, thread_id: str, checkpoint: Checkpoint, metadata: CheckpointMetadata
    ) -> None:
        place = address(thread_id, CONVERSATION_CHECKPOINT)
        await self._expiring.aput(place, checkpoint, metadata, {})

    async def adelete_thread(self, thread_id: str) -> None:
        await super().adelete_thread(thread_id)
        # The library deletes what its index finds, and one that is being built misses threads.
        if await self.load_conversation(thread_id):
            blank = empty_checkpoint()
            blank["id"] = CONVERSATION_CHECKPOINT
            await self.save_conversation(thread_id, blank, {})
