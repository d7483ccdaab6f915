"""Joins the words of a Bedrock stream, and the pieces of a tool call, before LangChain reads it.

LangChain builds and validates several objects for each event. Nothing is shown before the end of
its sentence anyway, and no tool is run before the end of its arguments.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kb.sentences import Splitter

Event = dict[str, Any]

_MOST_HELD = 400


def join_words(parsed: dict[str, Any], **_: object) -> None:
    """For botocore's after-call event. A call that failed has no stream."""
    if "stream" in parsed:
        parsed["stream"] = _joined(parsed["stream"])


def _joined(events: Any) -> Iterator[Event]:
    splitter, held, index, is_text = Splitter(), "", 0, True
    with closing(events):
        for event in events:
            block = event.get("contentBlockDelta", {})
            delta = block.get("delta", {})
            piece = delta.get("text", delta.get("toolUse", {}).get("input"))
            if held and (piece is None or block["contentBlockIndex"] != index):
                yield _delta(held, index, is_text)
                held = ""
            if piece is None:
                yield event
                continue
            held, index, is_text = held + piece, block["contentBlockIndex"], "text" in delta
            if (is_text and splitter.feed(piece)) or len(held) > _MOST_HELD:
                yield _delta(held, index, is_text)
                held = ""


def _delta(held: str, index: int, is_text: bool) -> Event:
    delta = {"text": held} if is_text else {"toolUse": {"input": held}}
    return {"contentBlockDelta": {"delta": delta, "contentBlockIndex": index}}
