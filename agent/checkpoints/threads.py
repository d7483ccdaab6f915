"""Runs graphs on Redis: conversations a turn at a time, refunds with their whole history."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.pregel import Pregel
from langgraph.types import Command
from redis.asyncio import Redis
from redis.exceptions import ResponseError

from agent.checkpoints.base import Saver
from agent.checkpoints.lent import HeldTurn, WrittenThrough
from agent.checkpoints.plain import PlainSaver
from agent.checkpoints.pool import connection_pool
from agent.checkpoints.record import SaverKind, record_key


class Threads:
    """Compile graphs with `saver`. Their state may hold only what JSON can."""

    def __init__(self, saver: Saver, idle: timedelta) -> None:
        self.saver = saver
        self.kind: SaverKind = "plain" if isinstance(saver, PlainSaver) else "redis"
        self._idle_seconds = int(idle.total_seconds())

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

        `fence` is awaited just before the write. The graph must not interrupt.
        """
        turn = HeldTurn(self.saver, await self.saver.load_conversation(thread_id))
        config: RunnableConfig = {
            "configurable": {"thread_id": thread_id, CONFIG_KEY_CHECKPOINTER: turn}
        }
        state: dict[str, Any] = await graph.ainvoke(
            input, config, context=context, durability="exit"
        )
        if "__interrupt__" in state:
            raise RuntimeError("The next message would drop this interrupt: give it its own thread")
        await fence()
        if turn.result:
            await self.saver.save_conversation(thread_id, *turn.result, self._idle_seconds)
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
        saved = await self.saver.aget_tuple(config)
        if saved and any(write[1] == "__interrupt__" for write in saved.pending_writes or ()):
            input = Command(resume=resume)
        else:
            saved = None
            await self.delete(thread_id)
        # A stalled worker may delete or replace the checkpoint before LangGraph could read it
        # again, and a resume that finds none enters the graph with an empty state.
        config["configurable"][CONFIG_KEY_CHECKPOINTER] = WrittenThrough(self.saver, saved)
        state = await graph.ainvoke(input, config, context=context, durability="sync")
        if "__interrupt__" not in state:
            await self.delete(thread_id)

    def config(self, thread_id: str) -> RunnableConfig:
        """For a thread that may interrupt, and lasts until it is deleted."""
        return {"configurable": {"thread_id": thread_id}}

    async def peek(self, thread_id: str) -> dict[str, Any] | None:
        """The saved state of a thread of either kind."""
        saved = await self.saver.load_conversation(thread_id) or await self.saver.aget_tuple(
            self.config(thread_id)
        )
        if saved is None:
            return None
        channels = saved.checkpoint["channel_values"].items()
        return {name: value for name, value in channels if not name.startswith(("__", "branch:"))}

    async def delete(self, thread_id: str) -> None:
        await self.saver.adelete_thread(thread_id)


@asynccontextmanager
async def open_threads(
    redis_url: str, redis: Redis, namespace: str, *, idle_days: float = 30
) -> AsyncIterator[Threads]:
    """Threads on the best saver for the server. Data that the plain saver wrote stays with it.

    Pass `kind` to `claim_format`, which refuses a server that has lost the modules it needs.
    """
    recorded = await redis.hget(record_key(namespace), "saver")
    # Checkpoints are bytes, which the shared client would decode.
    async with Redis.from_pool(connection_pool(redis_url, decode=False)) as binary:
        saver = None if recorded == "plain" else await _modules_saver(binary, namespace)
        yield Threads(saver or PlainSaver(binary, namespace), timedelta(days=idle_days))


async def _modules_saver(redis: Redis, namespace: str) -> Saver | None:
    try:
        # Asked directly, since managed servers often forbid MODULE LIST.
        await redis.execute_command("FT._LIST")  # type: ignore[no-untyped-call]
        await redis.json().get(f"{namespace}:absent")
    except ResponseError:
        return None
    from agent.checkpoints.modules import ModulesSaver

    saver = ModulesSaver(redis, namespace)
    return saver if await saver.try_setup() else None
