import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.check.draft import clean
from kb.findings import Passage

PRICE = "The Copper Pour Kettle costs $40."
RISKY = "Children can use it on their own."


async def test_a_risky_sentence_holds_back_all_after_it_for_one_call(write):
    answer = await write(f"{PRICE} {RISKY}\n\nIt holds 1.2 l.", verdicts="1 NO\n2 OK P1")
    assert answer.streamed == PRICE
    assert answer.draft.text == f"{PRICE}\n\nIt holds 1.2 l."
    [case] = answer.judged
    assert (case["reply_so_far"], case["sentences"]) == (
        PRICE,
        {"1": RISKY, "2": "It holds 1.2 l."},
    )
    assert [bool(check.problem) for check in answer.meter.checks] == [False, True, False]


@pytest.mark.parametrize("verdicts", ["", "All fine!", "2 OK", "1 OK\n1 NO", "1 NOT OK", "11 OK"])
async def test_without_a_clear_ok_the_sentence_is_dropped(write, verdicts):
    answer = await write(f"{PRICE} {RISKY}", verdicts=verdicts)
    assert (answer.draft.text, answer.draft.dropped) == (PRICE, True)


@pytest.mark.parametrize(
    "text",
    [
        "Yes! It costs $5 today.",
        "Great question! It costs $5 today. Let me know if you need anything else.",
        "Here is where to pay:\nhttps://other.example",
        "You have these options:",
    ],
)
async def test_no_scrap_is_left_alone(write, text):
    assert (await write(text)).draft.text == ""


async def test_sources_are_the_documents_that_the_text_draws_on(write):
    assert (await write("Hello! How can I help?", "hi")).draft.sources == ()
    answer = await write(f"{PRICE} Express shipping costs $17.")
    assert answer.draft.sources == ("kettle.md", "shipping.md")
    answer = await write("Чашку можна мити в посудомийці.", verdicts="1. OK P3, P99")
    assert answer.draft.sources == ("mug.md",)


async def test_the_draft_goes_on_after_a_search(write):
    answer = await write("Let me look that up.", "Do you sell filters?")
    answer.draft.allow([Passage("filter.md", "Paper Filters", "Price: $3.25")], ["Paper Filters"])
    await answer.draft.add("Paper Filters cost $3.25.")
    await answer.draft.finish()
    assert answer.draft.text == "Let me look that up. Paper Filters cost $3.25."


async def test_thinking_aloud_and_repeats_are_left_out(write):
    answer = await write(f"<thinking>It may be $5. Or not.</thinking> {PRICE} {PRICE}")
    assert (answer.draft.text, answer.draft.dropped) == (PRICE, False)


def test_pings_go_while_addresses_and_links_stay_whole():
    said = "<!channel> @here Write to here@brew.example, <@U123> or see **https://brew.example**."
    assert clean(said) == "Write to here@brew.example, or see **https://brew.example**."


PING_PARTS = ["<", ">", "!", "@", "here", "channel", "<!here>", "&lt;", "\u200b", " ", "[1]", "U12"]


@given(st.lists(st.sampled_from(PING_PARTS), max_size=12).map("".join))
def test_no_ping_can_be_pieced_together(text):
    shown = clean(text)
    assert "<!" not in shown
    assert "<@" not in shown
    assert not {"@here", "@channel"} & set(shown.split())
