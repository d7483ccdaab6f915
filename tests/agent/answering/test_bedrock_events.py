"""Joining a stream's words changes neither its text nor when a sentence can be shown."""

from hypothesis import given
from hypothesis import strategies as st

from agent.models.bedrock_events import join_words
from kb.sentences import Splitter

STOP = {"contentBlockStop": {"contentBlockIndex": 0}}


def delta(index=0, **content):
    return {"contentBlockDelta": {"delta": content, "contentBlockIndex": index}}


def joined(events):
    response = {"stream": (event for event in events)}
    join_words(response)
    return response["stream"]


def test_a_stream_that_is_cut_off_keeps_its_last_words():
    assert list(joined([delta(text="It"), delta(text=" is")])) == [delta(text="It is")]


def test_giving_up_closes_the_connection():
    source = (event for event in [STOP, STOP])
    join_words(response := {"stream": source})
    assert next(response["stream"]) == STOP
    response["stream"].close()
    assert list(source) == []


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
