"""What both savers add to LangGraph's interface: conversations with a single checkpoint."""

from abc import ABC, abstractmethod
from typing import Any

import orjson
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint, CheckpointMetadata

# Each turn overwrites the checkpoint with this id. LangGraph makes ids from the clock, so pruning
# by id would delete the live checkpoint of a replica whose clock is behind.
CONVERSATION_CHECKPOINT = "00000000-0000-6000-8000-000000000001"

_ONLY_JSON = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME


class ShortVersions(BaseCheckpointSaver[str]):
    def get_next_version(self, current: str | None, channel: Any) -> str:
        # Versions are compared as text, so those of a waiting request fix this width. The usual
        # random suffix tells forks' blobs apart, and neither saver stores blobs by version.
        return f"{int(current or 0) + 1:010}"


class Saver(ShortVersions, ABC):
    @abstractmethod
    async def load_conversation(self, thread_id: str) -> dict[str, Any]:
        """The state that was saved last, or nothing, in one round trip."""

    @abstractmethod
    async def save_conversation(
        self, thread_id: str, checkpoint: Checkpoint, metadata: CheckpointMetadata
    ) -> None:
        """Replaces the thread's checkpoint with one write, and renews its expiry."""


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
