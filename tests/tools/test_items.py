import pytest
from hypothesis import given
from hypothesis import strategies as st

from tools.items import Match, match_items
from tools.refunds.model import Line


def lines(**named):
    return [
        Line(id=id, name=name, quantity=quantity, price=price * quantity)
        for id, (name, quantity, price) in named.items()
    ]


HAIR = lines(
    mask=("Weekly Repair Mask", 3, 32), comb=("Wide Tooth Comb", 1, 9), oil=("Hair Oil", 1, 20)
)
MIXED = lines(
    blue=("T-Shirt (blue / M)", 1, 20),
    red=("T-Shirt (red / XL)", 1, 22),
    laptop=("Laptop - 13-inch / 16GB", 1, 900),
    stand=("Laptop Stand", 1, 40),
    kit=("Wash & Go Kit", 2, 30),
)
EVERYTHING = {"mask": 3, "comb": 1, "oil": 1}


@pytest.mark.parametrize(
    ("text", "chosen"),
    [
        ("one of the masks", {"mask": 1}),
        ("2 masks and the comb", {"mask": 2, "comb": 1}),
        ("mask x2, oil", {"mask": 2, "oil": 1}),
        ("dos de las masks", {"mask": 2}),
        ("I'd like a refund for the masks", {"mask": 3}),
        ("the maks", {"mask": 1}),
        ("return the weekly repiar mask from order #12", {"mask": 1}),
        ("the mask made my hair dry", {"mask": 1}),
        ("the hair mask", {"mask": 1}),
        ("everything", EVERYTHING),
        ("all of it", EVERYTHING),
        ("quiero devolver todo", EVERYTHING),
        ("all except the mask", {"comb": 1, "oil": 1}),
        ("the mask, because the mask smells", {"mask": 1}),
        ("all the masks", {"mask": 3}),
        ("all except the comb", {"mask": 3, "oil": 1}),
        ("everything but the comb and the oil", {"mask": 3}),
        ("todo menos el comb", {"mask": 3, "oil": 1}),
        ("I'll keep one mask, return the rest", {"mask": 2, "comb": 1, "oil": 1}),
        ("the oil, not the comb", {"oil": 1}),
        ("the comb is fine but the oil leaked", {"oil": 1}),
        ("I don't want to keep the comb", {"comb": 1}),
        ("I don't want to return the comb, just the oil", {"oil": 1}),
        ("the second one", {"comb": 1}),
        ("the cheapest one", {"comb": 1}),
        ("I want a refund", {}),
        ("it did not come, and I don't like it at all", {}),
        ("it dried out my hair", {}),
        ("this is the first time I have ordered here", {}),
        ("comb@example.com", {}),
    ],
)
def test_words_name_lines_and_quantities(text, chosen):
    assert match_items(text, HAIR) == Match(chosen)


@pytest.mark.parametrize(
    ("text", "chosen", "candidates"),
    [
        ("the blue one", {"blue": 1}, ()),
        ("la azul", {"blue": 1}, ()),
        ("the tshirt in XL", {"red": 1}, ()),
        ("the shirt, the red one", {"red": 1}, ()),
        ("the cheaper shirt", {"blue": 1}, ()),
        ("both shirts", {"blue": 1, "red": 1}, ()),
        ("the blue and red shirts", {"blue": 1, "red": 1}, ()),
        ("the laptop", {"laptop": 1}, ()),
        ("the laptop and the laptop stand", {"laptop": 1, "stand": 1}, ()),
        ("one wash and go kit", {"kit": 1}, ()),
        ("the shirt", {}, ("blue", "red")),
        ("the stand and one of the shirts", {"stand": 1}, ("blue", "red")),
        ("five kits", {}, ("kit",)),
        ("everything except the shirt", {}, ("blue", "red")),
        ("both", {}, ("blue", "red", "laptop", "stand", "kit")),
    ],
)
def test_variants_are_told_apart_or_asked_about(text, chosen, candidates):
    assert match_items(text, MIXED) == Match(chosen, candidates)


@pytest.mark.parametrize(
    ("text", "count"), [("both", 2), ("just one", 1), ("1", 1), ("las dos", 2)]
)
def test_a_bare_number_counts_the_only_line(text, count):
    assert match_items(text, lines(mask=("Mask", 2, 32))) == Match({"mask": count})


def test_lines_with_the_same_name_are_interchangeable():
    twins = lines(a=("Kettle (1L)", 1, 30), b=("Kettle (1L)", 1, 30))
    assert match_items("one kettle", twins) == Match({"a": 1})
    assert match_items("the kettle and the other kettle", twins) == Match({"a": 1, "b": 1})


WORDS = "the mask masks 2 99 0 all both except and , one blue keep x ² first cheap kit".split()  # noqa: SIM905


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=5)).map(" ".join), st.text(max_size=9))
def test_no_words_choose_more_than_the_order_has(text, odd_name):
    order = [*HAIR, *MIXED, *lines(odd=(odd_name, 1, 1))]
    left = {line.id: line.quantity for line in order}
    match = match_items(text, order)
    assert all(0 < count <= left[id] for id, count in match.chosen.items())
    assert set(match.candidates) <= set(left)
