"""What both savers add to LangGraph's interface: conversations with a single checkpoint."""

from abc import ABC, abstractmethod
from typing import Any

import orjson
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

# Each turn overwrites the checkpoint with this id. LangGraph makes ids from the clock, so pruning
# by id would delete the live checkpoint of a replica whose clock is behind.
CONVERSATION_CHECKPOINT = "00000000-0000-6000-8000-000000000001"

_ONLY_JSON = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME


class Saver(BaseCheckpointSaver[str], ABC):
    @abstractmethod
    async def load_conversation(self, thread_id: str) -> CheckpointTuple | None:
        """What `save_conversation` stored last, in one round trip."""

    @abstractmethod
    async def save_conversation(
        self, thread_id: str, checkpoint: Checkpoint, metadata: CheckpointMetadata, ttl: int
    ) -> None:
        """Replaces the thread's checkpoint and sets its expiry, in one transaction."""

    def get_next_version(self, current: str | None, channel: Any) -> str:
        # A fifth of the usual length, and stored per node and channel. The usual random suffix
        # tells forks' blobs apart, and neither saver stores blobs by version.
        return f"{int(current or 0) + 1:010}"


def strict_json(value: object) -> bytes:
    """Raises TypeError for a Decimal, date or object, which would come back as something else."""
    return orjson.dumps(value, option=_ONLY_JSON)


def address(thread_id: str, checkpoint_id: str, checkpoint_ns: str = "") -> RunnableConfig:
    return {
        "configurable": {
            "thread_id": thread_id,
            "checkpoint_ns": checkpoint_ns,
            "checkpoint_id": checkpoint_id,
        }
    }
