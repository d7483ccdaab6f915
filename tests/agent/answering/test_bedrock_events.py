"""Joining a stream's words changes neither its text nor when a sentence can be shown."""

import json
from types import SimpleNamespace

import pytest
from botocore.eventstream import EventStreamBuffer, ParserError
from hypothesis import given
from hypothesis import strategies as st

from agent.models.bedrock_events import join_words
from kb.sentences import Splitter
from tests.standins.bedrock import frame

STOP = {"contentBlockStop": {"contentBlockIndex": 0}}


def delta(index=0, **content):
    return {"contentBlockDelta": {"delta": content, "contentBlockIndex": index}}


def joined(events):
    return parsed(frame(name, payload) for event in events for name, payload in event.items())


def parsed(chunks):
    response = {"status_code": 200, "body": SimpleNamespace(stream=lambda: chunks, close=None)}
    join_words(response)
    buffer = EventStreamBuffer()
    for chunk in response["body"].stream():
        buffer.add_data(chunk)
        yield from ({each.headers[":event-type"]: json.loads(each.payload)} for each in buffer)


FRAMES = b"".join(
    frame("contentBlockDelta", delta(text=t)["contentBlockDelta"]) for t in ("It", " is", " é")
) + frame("contentBlockStop", STOP["contentBlockStop"])


@given(st.integers(1, len(FRAMES)))
def test_frames_may_arrive_in_any_pieces(size):
    chunks = (FRAMES[at : at + size] for at in range(0, len(FRAMES), size))
    assert list(parsed(chunks)) == [delta(text="It is é"), STOP]


def test_a_frame_that_is_damaged_anywhere_is_refused():
    for at in range(len(FRAMES)):
        with pytest.raises(ParserError):
            list(parsed([FRAMES[:at] + bytes([FRAMES[at] ^ 0x40]) + FRAMES[at + 1 :]]))


def test_words_are_joined_and_other_events_keep_their_place():
    tool = [delta(1, toolUse={"input": piece}) for piece in ('{"a": "Hi. ', 'Ho"}')]
    words = [delta(text=word) for word in ("It", " costs", " $24.", " Let", " me", " look")]
    assert list(joined([*words, STOP, *tool, STOP])) == [
        delta(text="It costs $24. Let"),
        delta(text=" me look"),
        STOP,
        delta(1, toolUse={"input": '{"a": "Hi. Ho"}'}),
        STOP,
    ]


@given(st.lists(st.text("ab1 .!\n", min_size=1, max_size=4), max_size=30))
def test_each_sentence_is_complete_after_as_many_events_as_before(pieces):
    def sentences(through):
        read, splitter, found = [], Splitter(), []
        events = (read.append(piece) or delta(text=piece) for piece in pieces)
        for event in through(each for source in (events, [STOP]) for each in source):
            text = event.get("contentBlockDelta", {}).get("delta", {}).get("text", "")
            found += [(sentence, len(read)) for sentence in splitter.feed(text)]
        return found, splitter.rest

    assert sentences(joined) == sentences(iter)
