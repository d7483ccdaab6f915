"""Savers that are lent to a graph for one run, which starts from a checkpoint already read."""

from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from agent.checkpoints.base import CONVERSATION_CHECKPOINT, Saver


class _Lent(BaseCheckpointSaver[str]):
    def __init__(self, saver: Saver, previous: CheckpointTuple | None) -> None:
        super().__init__()
        self._saver = saver
        self._previous = previous

    def get_next_version(self, current: str | None, channel: None) -> str:
        return self._saver.get_next_version(current, channel)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return None if _in_subgraph(config) else self._previous


class WrittenThrough(_Lent):
    """Saves each step as it is made."""

    async def aput(self, *arguments: Any, **named: Any) -> RunnableConfig:
        return await self._saver.aput(*arguments, **named)

    # Spelled out, since LangGraph looks for `task_path` in the signature.
    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        await self._saver.aput_writes(config, writes, task_id, task_path)


class HeldTurn(_Lent):
    """Saves nothing itself, because LangGraph saves even a turn that fails."""

    result: tuple[Checkpoint, CheckpointMetadata] | None = None

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        if not _in_subgraph(config):
            self.result = ({**checkpoint, "id": CONVERSATION_CHECKPOINT}, metadata)
        return config

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        """Only a turn that failed or interrupted has pending writes, and neither is saved."""


def _in_subgraph(config: RunnableConfig) -> bool:
    return bool(config["configurable"].get("checkpoint_ns"))
