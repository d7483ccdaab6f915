import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from slack_sdk.models.blocks import Block

from bot.slack import blocks
from bot.slack.blocks import escape, to_mrkdwn, without_italics, without_markup, without_pings

HOSTILE = st.lists(
    st.sampled_from(["<", ">", "!channel", "@", "U1", "|", "&", "[", "](", ")", "https://a.b", " "])
).map("".join)


@pytest.mark.parametrize(
    ("wire", "typed"),
    [
        ("order 1042, <mailto:jo@example.com|jo@example.com>", "order 1042, jo@example.com"),
        ("<@U1> is 2 &lt; 3 &amp;&amp; &amp;lt;?", "is 2 < 3 && &lt;?"),
        ("see <http://shop.example|shop.example>", "see shop.example"),
        ("order <tel:1123456789|112-345-6789>", "order 112-345-6789"),
    ],
)
def test_slacks_markup_is_undone(wire, typed):
    assert without_markup(wire) == typed


@pytest.mark.parametrize(
    ("marked", "meant"),
    [
        ("_jo_an@example.com_, *_A-1_*.", "jo_an@example.com, *A-1*."),
        ("e-mail:_jo_@example.com_", "e-mail:jo_@example.com"),
        ("_jo@example.com or _a_@example.com", None),
        ("https://shop.example/_a_/b_ costs 2 * 3 * 4", None),
        ("_one\n* two_", None),
    ],
)
def test_only_pairs_of_underscores_are_dropped(marked, meant):
    assert without_italics(marked) == (meant or marked)


@given(st.text().map(str.strip))
def test_escaped_text_reads_back_as_it_was(text):
    assert without_markup(escape(text)) == text


def test_nobody_is_pinged_and_addresses_and_links_survive():
    text = "<!channel> write to help@example.com or see **https://shop.example/a?b=1&c=2**."
    assert to_mrkdwn(text) == (
        "&lt;!channel&gt; write to help@example.com or see *<https://shop.example/a?b=1&amp;c=2>*."
    )
    assert without_pings(text) == text.replace("<", "‹")


@given(HOSTILE)
def test_no_text_becomes_a_mention(text):
    assert not re.search(r"<[!@#]", to_mrkdwn(text) + " " + without_pings(text))


@pytest.mark.parametrize("text", ["word " * 601, "x" * 3001, "a & b\n" * 1500])
def test_a_long_answer_is_split_into_sections_that_slack_takes(text):
    sections = [Block.parse(block).to_dict() for block in blocks.prose(text)]
    shown = "".join(section["text"]["text"] for section in sections)
    assert len(sections) > 1
    assert "".join(shown.split()) == "".join(escape(text).split())
