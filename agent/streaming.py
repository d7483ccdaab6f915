"""Reads a chat model's stream on a thread, and hands the event loop whole sentences.

LangChain's `astream` hops to the executor and back for every word of a model that has no async
client, as Bedrock's has not. Here the loop is woken once a sentence. Each call has its own thread,
so calls never queue, and a daemon, so that a hung one cannot hold up a shutdown.
"""

import asyncio
import threading
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass

from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks

from agent.sentences import Splitter

Chunks = Generator[AIMessageChunk, None, None]

LONGEST_REPLY = 6000
_CUT_OFF = {"max_tokens", "length", "model_context_window_exceeded"}
_BLOCKED = {"guardrail_intervened", "content_filtered", "content_filter", "refusal", "safety"}


@dataclass(frozen=True)
class Reply:
    """All that a model said in one call."""

    text: str
    last_sentence: str
    """The end of `text`, which was not handed over while streaming. Empty if it was cut off."""
    tool_request: AIMessageChunk | None
    """The whole message, if it calls tools."""
    blocked: bool
    tokens_in: int
    tokens_out: int


class Stream:
    def __init__(self, start: Callable[[], Chunks]) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[str | Reply | Exception] = asyncio.Queue()
        self._abandoned = False
        threading.Thread(target=self._run, args=(start,), name="model", daemon=True).start()

    async def next(self, deadline: float) -> str | Reply | Exception:
        """The next sentence, or how the stream ended. `deadline` is on the loop's clock."""
        try:
            async with asyncio.timeout_at(deadline):
                return await self._events.get()
        except TimeoutError as error:
            return error

    def close(self) -> None:
        self._abandoned = True

    def _run(self, start: Callable[[], Chunks]) -> None:
        try:
            with closing(start()) as chunks:
                self._hand_over(self._read(chunks))
        except Exception as error:  # every provider has errors of its own
            self._hand_over(error)

    def _read(self, chunks: Chunks) -> Reply:
        splitter = Splitter()
        seen: list[AIMessageChunk] = []
        text = stop = ""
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
        usage = [chunk.usage_metadata for chunk in seen if chunk.usage_metadata]
        calls_tools = any(chunk.tool_calls or chunk.invalid_tool_calls for chunk in seen)
        return Reply(
            text=text,
            last_sentence="" if stop in _CUT_OFF else splitter.rest,
            tool_request=_merged(seen) if calls_tools else None,
            blocked=stop in _BLOCKED,
            tokens_in=sum(part["input_tokens"] for part in usage),
            tokens_out=sum(part["output_tokens"] for part in usage),
        )

    def _hand_over(self, event: str | Reply | Exception) -> None:
        with suppress(RuntimeError):  # the loop has closed meanwhile
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)


def _merged(chunks: list[AIMessageChunk]) -> AIMessageChunk:
    # A model that cannot stream yields one whole message, which is no chunk.
    return chunks[0] if len(chunks) == 1 else add_ai_message_chunks(*chunks)


def _stop_reason(chunk: AIMessageChunk) -> str:
    notes = chunk.response_metadata
    reason = notes.get("stopReason") or notes.get("stop_reason") or notes.get("finish_reason")
    return str(reason or "").lower()
