"""Runs graphs on Redis: conversations a turn at a time, requests with their whole history."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    empty_checkpoint,
)
from langgraph.pregel import Pregel
from langgraph.types import Command
from redis.asyncio import Redis
from redis.exceptions import ResponseError

from agent.checkpoints.base import CONVERSATION_CHECKPOINT, Saver, ShortVersions, address
from agent.checkpoints.format import SaverKind, format_key
from agent.checkpoints.plain import PlainSaver
from agent.checkpoints.pool import connection_pool

_CHECKPOINT_FORMAT = 4  # LangGraph would take `empty_checkpoint` for an old one, and convert it


class Threads:
    """Compile graphs with `saver`. Their state may hold only what JSON can."""

    def __init__(self, saver: Saver) -> None:
        self.saver = saver
        self.kind: SaverKind = "plain" if isinstance(saver, PlainSaver) else "redis"

    async def run_turn(
        self,
        graph: Pregel[Any, Any, Any, Any],
        thread_id: str,
        input: Any,
        context: Any,
        *,
        fence: Callable[[], Awaitable[None]],
    ) -> dict[str, Any]:
        """Runs one turn of a conversation, and saves all of it or, if anything raises, nothing.

        `fence` is awaited just before the write. The graph must not interrupt. Saved channels
        that its state no longer has are dropped.
        """
        config = self.config(thread_id)
        saved = await self.saver.load_conversation(_stored_id(thread_id))
        turn = TurnBuffer({key: saved[key] for key in graph.stream_channels_list if key in saved})
        state: dict[str, Any] = await graph.copy({"checkpointer": turn}).ainvoke(
            input, config, context=context, durability="exit"
        )
        if "__interrupt__" in state:
            raise RuntimeError("The next message would drop this interrupt: give it its own thread")
        await fence()
        if turn.result:
            await self.saver.save_conversation(_stored_id(thread_id), *turn.result)
        return state

    async def resume_or_start(
        self,
        graph: Pregel[Any, Any, Any, Any],
        thread_id: str,
        input: Any,
        context: Any,
        *,
        resume: str,
    ) -> None:
        """Resumes an interrupted thread, or else starts it anew. One that ends is deleted."""
        config = self.config(thread_id)
        run = partial(graph.ainvoke, config=config, context=context, durability="sync")
        state = None
        if (await graph.aget_state(config)).interrupts:
            try:
                state = await run(Command(resume=resume))
            except Exception:
                # A stalled worker may have deleted the checkpoint since, and a resume that finds
                # none enters the graph with an empty state.
                if await self.peek(thread_id):
                    raise
        if state is None:
            await self.delete(thread_id)
            state = await run(input)
        if "__interrupt__" not in state:
            await self.delete(thread_id)

    def config(self, thread_id: str) -> RunnableConfig:
        return {"configurable": {"thread_id": _stored_id(thread_id)}}

    async def peek(self, thread_id: str) -> dict[str, Any] | None:
        """The saved state of a thread of either kind."""
        if state := await self.saver.load_conversation(_stored_id(thread_id)):
            return state
        saved = await self.saver.aget_tuple(self.config(thread_id))
        channels = saved.checkpoint["channel_values"] if saved else {}
        # A state's keys are plain names, unlike the channels that LangGraph adds.
        return {k: v for k, v in channels.items() if k.isidentifier() and k[0] != "_"} or None

    async def delete(self, thread_id: str) -> None:
        await self.saver.adelete_thread(_stored_id(thread_id))


def _stored_id(thread_id: str) -> str:
    # Redis Search splits an id at a comma, and would then never find the thread to delete it.
    return thread_id.replace(",", "%2C")


@asynccontextmanager
async def open_threads(
    redis_url: str, redis: Redis, namespace: str, *, idle_days: float = 30
) -> AsyncIterator[Threads]:
    """Threads on the best saver for the server. Data that the plain saver wrote stays with it.

    Pass `kind` to `claim_format`, which refuses a server that has lost the modules it needs.
    """
    idle = timedelta(days=idle_days)
    recorded = await redis.hget(format_key(namespace), "saver")
    # Checkpoints are bytes, which the shared client would decode.
    async with Redis.from_pool(connection_pool(redis_url, decode=False)) as binary:
        saver = None if recorded == "plain" else await _modules_saver(binary, namespace, idle)
        yield Threads(saver or PlainSaver(binary, namespace, idle))


async def _modules_saver(redis: Redis, namespace: str, idle: timedelta) -> Saver | None:
    try:
        # Asked directly, since managed servers often forbid MODULE LIST.
        await redis.execute_command("FT._LIST")  # type: ignore[no-untyped-call]
        await redis.json().get(f"{namespace}:absent")
    except ResponseError:
        return None
    from agent.checkpoints.modules import ModulesSaver

    saver = ModulesSaver(redis, namespace, idle)
    return saver if await saver.try_setup() else None


class TurnBuffer(ShortVersions):
    """The checkpointer of one turn, which keeps the result in memory until the turn has succeeded.

    LangGraph saves even a run that fails, so a turn cannot be given the real saver. This starts
    from the state alone, so it does not matter which graph ran the turn before.
    """

    def __init__(self, state: dict[str, Any]) -> None:
        super().__init__()
        self._state = state
        self.result: tuple[Checkpoint, CheckpointMetadata] | None = None

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        if _in_subgraph(config):
            return None
        checkpoint = empty_checkpoint()
        checkpoint["v"] = _CHECKPOINT_FORMAT
        checkpoint["channel_values"] = self._state
        first = self.get_next_version(None, None)
        checkpoint["channel_versions"] = dict.fromkeys(self._state, first)
        place = address(config["configurable"]["thread_id"], checkpoint["id"])
        return CheckpointTuple(place, checkpoint, {"source": "update", "step": -1}, None, [])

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

    async def aput_writes(self, *arguments: Any, **named: Any) -> None:
        """Only a turn that failed or interrupted has pending writes, and neither is saved."""


def _in_subgraph(config: RunnableConfig) -> bool:
    return bool(config["configurable"].get("checkpoint_ns"))
