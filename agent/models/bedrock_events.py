"""Joins the words of a Bedrock stream, and the pieces of a tool call, before LangChain reads it.

botocore and LangChain build and validate several objects for each word. Nothing is shown before the
end of its sentence anyway, and no tool is run before the end of its arguments.
"""

import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from types import SimpleNamespace
from typing import Any

import orjson
from botocore.awsrequest import AWSResponse
from botocore.eventstream import EventStream
from botocore.model import OperationModel
from botocore.parsers import EventStreamJSONParser

from kb.sentences import Splitter

Event = dict[str, Any]

_MOST_HELD = 400
# A message has its length, its headers' length and a checksum; then headers, JSON and a checksum.
_PRELUDE, _CHECKSUM = 12, 4
_IS_DELTA = b"\x0b:event-type\x07\x00\x11contentBlockDelta"


def join_words(
    parsed: dict[str, Any], http_response: AWSResponse, model: OperationModel, **_: object
) -> None:
    """For botocore's after-call event. A call that failed has no stream."""
    if "stream" in parsed:
        parsed["stream"] = _joined(_events(http_response, model))


def _events(response: AWSResponse, operation: OperationModel) -> Generator[Event, None, None]:
    """botocore reads all but the words, and so raises for an error or a damaged message."""
    shape, parser = operation.get_event_stream_output(), EventStreamJSONParser()
    with closing(response.raw) as body:
        for message in _messages(body.stream()):
            if block := _words_in(message):
                yield {"contentBlockDelta": block}
            else:
                alone = SimpleNamespace(stream=[message].copy)  # a body of this one message
                yield from EventStream(alone, shape, parser, operation.name)


def _messages(chunks: Iterable[bytes]) -> Iterator[bytes]:
    data = b""
    for chunk in chunks:
        data += chunk
        while len(data) >= (size := max(int.from_bytes(data[:4]), _PRELUDE)):
            yield data[:size]
            data = data[size:]


def _words_in(message: bytes) -> Event | None:
    start = _PRELUDE + int.from_bytes(message[4:8])
    is_sound = zlib.crc32(message[:-_CHECKSUM]) == int.from_bytes(message[-_CHECKSUM:])
    if not (is_sound and _IS_DELTA in message[:start]):
        return None
    block: Event = orjson.loads(message[start:-_CHECKSUM])
    return None if _piece(block) is None else block


def _piece(block: Event) -> str | None:
    delta = block.get("delta", {})
    piece: str | None = delta.get("text", delta.get("toolUse", {}).get("input"))
    return piece


def _joined(events: Generator[Event, None, None]) -> Iterator[Event]:
    splitter, held, place = Splitter(), "", (0, True)
    with closing(events):
        for event in events:
            block = event.get("contentBlockDelta", {})
            index, is_text = block.get("contentBlockIndex", 0), "text" in block.get("delta", ())
            piece = _piece(block)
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


def _delta(held: str, index: int, is_text: bool) -> Event:
    delta = {"text": held} if is_text else {"toolUse": {"input": held}}
    return {"contentBlockDelta": {"delta": delta, "contentBlockIndex": index}}
