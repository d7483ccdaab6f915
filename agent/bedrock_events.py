"""Joins the words of a Bedrock stream before LangChain reads it.

LangChain builds and validates several objects for each event, and nothing is shown before the end
of its sentence anyway.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from agent.sentences import Splitter

Event = dict[str, Any]

_MOST_HELD = 400


def join_words(parsed: dict[str, Any], **_: object) -> None:
    """For botocore's after-call event. A call that failed has no stream."""
    if "stream" in parsed:
        parsed["stream"] = _joined(parsed["stream"])


def _joined(events: Any) -> Iterator[Event]:
    splitter, held, index = Splitter(), "", 0
    with closing(events):
        for event in events:
            block = event.get("contentBlockDelta", {})
            text = block.get("delta", {}).get("text")
            if held and (text is None or block["contentBlockIndex"] != index):
                yield _delta(held, index)
                held = ""
            if text is None:
                yield event
                continue
            held, index = held + text, block["contentBlockIndex"]
            if splitter.feed(text) or len(held) > _MOST_HELD:
                yield _delta(held, index)
                held = ""


def _delta(text: str, index: int) -> Event:
    return {"contentBlockDelta": {"delta": {"text": text}, "contentBlockIndex": index}}
