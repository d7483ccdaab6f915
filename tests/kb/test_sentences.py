from hypothesis import given
from hypothesis import strategies as st

from kb.sentences import Splitter, split_sentences


def test_a_sentence_does_not_end_inside_a_price_link_or_abbreviation():
    text = "It is $14.50, e.g. at brew.example. Steps:\n1. Fill it.\n2. Pour"
    expected = ["It is $14.50, e.g. at brew.example.", "Steps:", "1. Fill it.", "2. Pour"]
    assert split_sentences(text) == expected


@given(st.lists(st.text("ab1.!? \n$*", max_size=5), max_size=20))
def test_splitting_a_stream_loses_nothing(pieces):
    splitter = Splitter()
    done = [sentence for piece in pieces for sentence in splitter.feed(piece)]
    assert "".join(done) + splitter.rest == "".join(pieces)
