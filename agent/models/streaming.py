"""Reads a chat model's stream on a thread, and hands the event loop whole sentences.

LangChain's `astream` hops to the executor and back for every word of a model that has no async
client, as Bedrock's has not. Here the loop is woken once a sentence. Each call has its own thread,
so calls never queue. It is AnyIO's, since a hung one of asyncio's would hold up a shutdown.
"""

import asyncio
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import cast

from anyio import CapacityLimiter, to_thread
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks

from agent.pacing import give_way
from kb.sentences import Splitter

Chunks = Iterator[AIMessage]
"""Pieces of a message, or one whole message from a model that cannot stream."""

LONGEST_REPLY = 6000
_CUT_OFF = {"max_tokens", "length", "model_context_window_exceeded"}
_BLOCKED = {"guardrail_intervened", "content_filtered", "content_filter", "refusal", "safety"}


@dataclass(frozen=True)
class ModelReply:
    """All that a model said in one call."""

    text: str
    message: AIMessage
    """With the tool calls that are whole and well formed, so it can be sent back to the model."""
    blocked: bool
    tokens_in: int
    tokens_out: int


class Stream:
    def __init__(self, start: Callable[[], Chunks]) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[str | ModelReply | Exception] = asyncio.Queue()
        self._abandoned = False
        # The thread gets this context, and with it the graph's callbacks.
        self._reading = asyncio.create_task(
            to_thread.run_sync(self._run, start, abandon_on_cancel=True, limiter=CapacityLimiter(1))
        )

    async def next(self, deadline: float) -> str | ModelReply | Exception:
        """The next sentence, "" as a tool call starts, or how the stream ended.

        `deadline` is on the loop's clock.
        """
        try:
            async with asyncio.timeout_at(deadline):
                event = await self._events.get()
        except TimeoutError as error:
            return error
        await give_way()  # a sentence is checked next, or the turn is finished
        return event

    def close(self) -> None:
        self._abandoned = True

    def _run(self, start: Callable[[], Chunks]) -> None:
        try:
            with closing(cast(Generator[AIMessage, None, None], start())) as chunks:
                self._hand_over(self._read(chunks))
        except Exception as error:  # every provider has errors of its own
            self._hand_over(error)

    def _read(self, chunks: Chunks) -> ModelReply:
        splitter = Splitter()
        seen: list[AIMessage] = []
        text = stop = ""
        calls_tools = False
        for chunk in chunks:
            if self._abandoned or len(text) > LONGEST_REPLY:
                stop = "length"
                break
            seen.append(chunk)
            stop = _stop_reason(chunk) or stop
            if (piece := str(chunk.text)) and stop not in _BLOCKED:
                text += piece
                for sentence in splitter.feed(piece):
                    self._hand_over(sentence)
            if not calls_tools and (chunk.tool_calls or chunk.invalid_tool_calls):
                calls_tools = True
                self._hand_over("")
        # Arguments that were cut off still parse, as fewer items or a shorter address.
        whole = stop not in _CUT_OFF | _BLOCKED
        if whole and splitter.rest.strip():
            self._hand_over(splitter.rest)
        usage = [chunk.usage_metadata for chunk in seen if chunk.usage_metadata]
        return ModelReply(
            text=text,
            message=_with_tool_calls(seen) if calls_tools and whole else AIMessage(text),
            blocked=stop in _BLOCKED,
            tokens_in=sum(part["input_tokens"] for part in usage),
            tokens_out=sum(part["output_tokens"] for part in usage),
        )

    def _hand_over(self, event: str | ModelReply | Exception) -> None:
        with suppress(RuntimeError):  # the loop has closed meanwhile
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)


def _with_tool_calls(chunks: list[AIMessage]) -> AIMessage:
    """One message. It keeps the model's thinking, which providers want back with the results."""
    merged = chunks[0]
    if len(chunks) > 1:
        merged = add_ai_message_chunks(*cast(list[AIMessageChunk], chunks))
    # A malformed call would get no result, and providers refuse a call that has none.
    malformed = {call["id"] for call in merged.invalid_tool_calls if call["id"]}
    content = merged.content
    if isinstance(content, list):
        content = [b for b in content if isinstance(b, str) or b.get("id") not in malformed]
    return AIMessage(
        content,
        tool_calls=merged.tool_calls,
        additional_kwargs={k: v for k, v in merged.additional_kwargs.items() if k != "tool_calls"},
        response_metadata=merged.response_metadata,
    )


def _stop_reason(chunk: AIMessage) -> str:
    notes = chunk.response_metadata
    reason = notes.get("stopReason") or notes.get("stop_reason") or notes.get("finish_reason")
    return str(reason or "").lower()
