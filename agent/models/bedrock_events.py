"""Joins the words of a Bedrock stream, and the pieces of a tool call, before LangChain reads it.

LangChain builds and validates several objects for each event. Nothing is shown before the end of
its sentence anyway, and no tool is run before the end of its arguments.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from botocore.eventstream import EventStream

from kb.sentences import Splitter

_MOST_HELD = 400


def join_words(parsed: dict[str, Any], **_: object) -> None:
    """For botocore's after-call event. A call that failed has no stream."""
    if "stream" in parsed:
        parsed["stream"] = _joined(parsed["stream"])


def _joined(stream: EventStream) -> Iterator[dict[str, Any]]:
    splitter, held, place = Splitter(), "", (0, True)
    with closing(stream):
        for event in stream:
            block = event.get("contentBlockDelta", {})
            delta, index = block.get("delta", {}), block.get("contentBlockIndex", 0)
            is_text = "text" in delta
            piece = delta["text"] if is_text else delta.get("toolUse", {}).get("input")
            if held and (piece is None or (index, is_text) != place):
                yield _delta(held, *place)
                held = ""
            if piece is None:
                yield event
                continue
            held, place = held + piece, (index, is_text)
            if (is_text and splitter.feed(piece)) or len(held) > _MOST_HELD:
                yield _delta(held, *place)
                held = ""
    if held:
        yield _delta(held, *place)


def _delta(held: str, index: int, is_text: bool) -> dict[str, Any]:
    delta = {"text": held} if is_text else {"toolUse": {"input": held}}
    return {"contentBlockDelta": {"delta": delta, "contentBlockIndex": index}}
