"""Joining a stream's words changes neither its text nor when a sentence can be shown."""

from types import SimpleNamespace

import pytest
from botocore.eventstream import ChecksumMismatch
from botocore.exceptions import EventStreamError
from botocore.session import Session
from hypothesis import given
from hypothesis import strategies as st

from agent.models.bedrock_events import join_words
from kb.sentences import Splitter
from tests.standins.bedrock import frame

OPERATION = Session().get_service_model("bedrock-runtime").operation_model("ConverseStream")
STOP = {"contentBlockStop": {"contentBlockIndex": 0}}


def delta(index=0, **content):
    return {"contentBlockDelta": {"delta": content, "contentBlockIndex": index}}


def read(chunks):
    body = SimpleNamespace(stream=lambda: chunks, close=getattr(chunks, "close", lambda: None))
    join_words(response := {"stream": None}, SimpleNamespace(raw=body), OPERATION)
    return response["stream"]


def joined(events):
    return read(frame(*pair) for event in events for pair in event.items())


def test_a_stream_that_is_cut_off_keeps_its_last_words():
    assert list(joined([delta(text="It"), delta(text=" is")])) == [delta(text="It is")]


def test_giving_up_closes_the_connection():
    source = (frame(*pair) for pair in 2 * [*STOP.items()])
    events = read(source)
    assert next(events) == STOP
    events.close()
    assert list(source) == []


@pytest.mark.parametrize("size", [1, 7, 150, 10_000])
def test_messages_are_read_however_the_network_cuts_them(size):
    events = [delta(text="Sí"), delta(text=" señor"), STOP]
    data = b"".join(frame(*pair) for event in events for pair in event.items())
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    assert list(read(chunks)) == [delta(text="Sí señor"), STOP]


def test_a_models_hidden_thinking_is_decoded():
    assert list(joined([delta(reasoningContent={"redactedContent": "aGk="})])) == [
        delta(reasoningContent={"redactedContent": b"hi"})
    ]


def test_an_error_in_the_stream_is_raised():
    with pytest.raises(EventStreamError, match="throttlingException"):
        list(read([frame("throttlingException", {"message": "Slow down"}, "exception")]))


def test_a_damaged_message_is_refused():
    message = frame("contentBlockDelta", delta(text="$24")["contentBlockDelta"])
    for damaged in (message.replace(b"$24", b"$25"), bytes(4) + message[4:]):
        with pytest.raises(ChecksumMismatch):
            list(read([damaged]))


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
        heard, splitter, found = [], Splitter(), []
        events = (heard.append(piece) or delta(text=piece) for piece in pieces)
        for event in through(each for source in (events, [STOP]) for each in source):
            text = event.get("contentBlockDelta", {}).get("delta", {}).get("text", "")
            found += [(sentence, len(heard)) for sentence in splitter.feed(text)]
        return found, splitter.rest

    assert sentences(joined) == sentences(iter)
