"""A short message that gives the last question a new subject."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CREAM, HYDRATE = "Define Curl Cream", "Hydrate Shampoo"
PRICE = "How much is the Hydrate Shampoo?"


@pytest.mark.parametrize(
    "text",
    [
        "And the mask?",
        "what about the mask",
        "same for the mask?",
        "ok, and how about the mask then",
        "and for the mask too",
        "the mask?",
    ],
)
def test_the_ways_of_asking_the_same_again(sample_library, text):
    assert sample_library.spelt_out(text, [PRICE], [HYDRATE]) == "How much is the mask?"


@pytest.mark.parametrize(
    ("asked", "focus", "text", "question"),
    [
        (["Is the curl cream vegan?"], CREAM, "And the mask?", "Is the mask vegan?"),
        (["Is it sulfate-free?"], CREAM, "and the oil?", "Is the oil sulfate-free?"),
        (["any parabens?"], CREAM, "and the mask?", "Weekly Repair Mask: any parabens?"),
        ([PRICE, "and in large?"], HYDRATE, "and the comb?", "How much is the comb?"),
        ([f"How much is the shampoo? ({HYDRATE})"], HYDRATE, "and the oil", "How much is the oil?"),
        ([PRICE], HYDRATE, "and the other shampoo?", "How much is the Clarifying Shampoo?"),
        (["Is the 8 oz curl cream sold out?"], CREAM, "and the oil?", "Is the oil sold out?"),
        (["which shampoos are under $20?"], "", "and combs?", "which combs are under $20?"),
        (["Do you ship to Canada?"], "", "and france?", "Do you ship to france?"),
        (["Is shipping to Ohio free?"], "", "and to Canada?", "Is shipping to Canada free?"),
        (["How much to ship it?"], "", "and to Canada?", "How much to ship it to Canada?"),
        (["Is it good for curls?"], CREAM, "and for wavy hair?", "Is it good for wavy hair?"),
    ],
)
def test_the_last_question_gets_the_new_subject(sample_library, asked, focus, text, question):
    assert sample_library.spelt_out(text, asked, [focus]) == question


@pytest.mark.parametrize(
    ("asked", "text"),
    [
        ([], "And the mask?"),
        (["How much is shipping?"], "And the mask?"),
        (["Which is cheaper, the comb or the oil?"], "And the mask?"),
        ([PRICE], "and is the mask vegan?"),
        ([PRICE], "what about returns?"),
        ([PRICE], "and to Canada?"),
        (["Do you ship to Canada?"], "what about Returns?"),
        (["Do you ship to Canada?"], "and to return something?"),
        (["Is it vegan?"], "what about for children?"),
    ],
)
def test_anything_else_is_left_as_it_was_typed(sample_library, asked, text):
    assert sample_library.spelt_out(text, asked, [HYDRATE]) == text


@settings(max_examples=60, derandomize=True, deadline=None)
@given(*[st.text("aZ9 &'’-.?(é$\\\n", max_size=12)] * 2)
def test_any_text_around_a_name_is_survived(sample_library, before, after):
    asked = f"{before} Hydrate Shampoo {after}"
    question = sample_library.spelt_out("and the Volume Mousse?", [asked], [HYDRATE])
    assert "Volume Mousse" in question
    assert HYDRATE not in question
