import pytest
from hypothesis import given
from hypothesis import strategies as st

NAMES = [
    *("Hydrate Shampoo", "Clarifying Shampoo", "Wide-Tooth Comb", "Moonlight Hair Oil", "Mug"),
    *("Repair Mask for Dry Curls, 6 oz", "Desk Lamp"),
]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("the comb", ["Wide-Tooth Comb"]),
        ("both MUGS and the oil", ["Moonlight Hair Oil", "Mug"]),
        ("the hydrate shampoo", ["Hydrate Shampoo"]),
        ("the clarifing one", ["Clarifying Shampoo"]),
        ("the mask", ["Repair Mask for Dry Curls, 6 oz"]),
        ("the shampoo", []),
        ("by moonlight", []),
        ("the rug", []),
        ("the clamp", []),
    ],
)
def test_a_name_counts_by_its_kind_or_by_half_and_only_if_it_is_no_others(
    sample_library, text, named
):
    assert [NAMES[at] for at in sample_library.picked(text, NAMES)] == named


@given(text=st.text(max_size=30), names=st.lists(st.text(max_size=20), max_size=5))
def test_twins_are_never_chosen_between(sample_library, text, names):
    assert sample_library.picked(text, names * 2) == []


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("the Oak Table Lamp", [1]),
        ("the lamp", [1]),
        ("the Oak Table and the Oak Table Lamp", [0, 1]),
        ("the lamp for my oak table", [1]),
    ],
)
def test_an_item_is_not_lost_in_a_longer_name(sample_library, text, picked):
    assert sample_library.picked(text, ["Oak Table", "Oak Table Lamp"]) == picked
