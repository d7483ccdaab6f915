"""Joins the words of a Bedrock stream, and the pieces of a tool call, before LangChain reads it.

botocore and LangChain build and validate several objects for each word. Nothing is shown before the
end of its sentence anyway, and no tool is run before the end of its arguments.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from http import HTTPStatus
from typing import Any

import orjson
from botocore.awsrequest import AWSResponse
from botocore.eventstream import EventStreamBuffer
from botocore.exceptions import EventStreamError
from botocore.model import OperationModel
from botocore.parsers import EventStreamJSONParser

from kb.sentences import Splitter

Event = dict[str, Any]

_MOST_HELD = 400


def join_words(
    parsed: dict[str, Any], http_response: AWSResponse, model: OperationModel, **_: object
) -> None:
    """For botocore's after-call event. A call that failed has no stream."""
    if "stream" in parsed:
        parsed["stream"] = _joined(_events(http_response, model))


def _events(response: AWSResponse, operation: OperationModel) -> Generator[Event, None, None]:
    """As botocore's `EventStream` gives them, but words are plain JSON and skip its parser."""
    shape, parser = operation.get_event_stream_output(), EventStreamJSONParser()
    messages = EventStreamBuffer()
    with closing(response.raw) as body:
        for chunk in body.stream():
            messages.add_data(chunk)
            for message in messages:
                is_delta = message.headers.get(":event-type") == "contentBlockDelta"
                if is_delta and _piece(block := orjson.loads(message.payload)) is not None:
                    yield {"contentBlockDelta": block}
                    continue
                event = parser.parse(raw := message.to_response_dict(), shape)
                if raw["status_code"] != HTTPStatus.OK:
                    raise EventStreamError(event, operation.name)
                yield event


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
