"""Joins the words of a Bedrock stream, and the pieces of a tool call, before botocore reads it.

botocore and LangChain build and validate several objects for each event. Nothing is shown before
the end of its sentence anyway, and no tool is run before the end of its arguments.

A frame of AWS's event stream is: its length, its headers' length, a checksum of those two, the
headers, the JSON, and a checksum of it all.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from kb.sentences import Splitter

_MOST_HELD = 400
_PRELUDE = 12


def join_words(response_dict: dict[str, Any], **_: object) -> None:
    """For botocore's before-parse event. A call that failed has no stream."""
    if response_dict["status_code"] == 200:
        response_dict["body"] = _JoinedBody(response_dict["body"])


class _JoinedBody:
    def __init__(self, body: Any) -> None:
        self._body, self.close = body, body.close

    def stream(self) -> Iterator[bytes]:
        splitter, held, headers, place = Splitter(), "", b"", (0, True)
        for frame in _frames(self._body.stream()):
            own_headers, index, delta = _read(frame)
            piece, is_text = (
                delta.get("text", delta.get("toolUse", {}).get("input")),
                "text" in delta,
            )
            if held and (piece is None or (index, is_text) != place):
                yield _delta(headers, held, *place)
                held = ""
            if piece is None:
                yield frame
                continue
            held, headers, place = held + piece, own_headers, (index, is_text)
            if (is_text and splitter.feed(piece)) or len(held) > _MOST_HELD:
                yield _delta(headers, held, *place)
                held = ""


def _frames(chunks: Iterable[bytes]) -> Iterator[bytes]:
    data = b""
    for chunk in chunks:
        data += chunk
        while len(data) >= (size := max(int.from_bytes(data[:4]), _PRELUDE)):
            frame, data = data[:size], data[size:]
            yield frame
    yield data


def _read(frame: bytes) -> tuple[bytes, int, dict[str, Any]]:
    """Its headers, block and delta. Any other frame, or a damaged one, is left to botocore."""
    end = _PRELUDE + int.from_bytes(frame[4:8])
    if b"contentBlockDelta" not in frame[:end] or _checked(frame[:-4]) != frame:
        return b"", 0, {}
    event = orjson.loads(frame[end:-4])
    return frame[_PRELUDE:end], event["contentBlockIndex"], event["delta"]


def _delta(headers: bytes, held: str, index: int, is_text: bool) -> bytes:
    delta = {"text": held} if is_text else {"toolUse": {"input": held}}
    rest = headers + orjson.dumps({"delta": delta, "contentBlockIndex": index})
    return _checked(_checked(struct.pack(">II", _PRELUDE + len(rest) + 4, len(headers))) + rest)


def _checked(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(4)
