"""The short replies that carry a conversation on."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.privacy import mask_cards, without_contact_details
from agent.reading.consent import after_yes, withdraws
from agent.reading.expected import could_answer
from agent.reading.grounds import claim_in


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("yes", ""),
        ("Yes please!", ""),
        ("ok, go ahead", ""),
        ("Sí, por favor", ""),
        ("yep - it leaked", "it leaked"),
        ("yes but wait", None),
        ("ok, never mind", None),
        ("sure, how long does it take?", None),
        ("yesterday it came", None),
        ("please tell me the price", None),
        ("si no llega mañana lo devuelvo", None),
        ("yea", ""),
        ("claro que sí", ""),
        ("ok, it leaked", "it leaked"),
        ("yes, I had to wait a month", "I had to wait a month"),
        ("absolutely not", None),
        ("claro que no", None),
        ("ok let me think about it", None),
        ("yes, hold on", None),
        ("y una taza", None),
        ("yes and no", None),
        ("yes that's my order but I haven't decided", None),
        ("ok it smells but wait", None),
        ("correct the quantity", None),
        pytest.param("ok " * 1333, "", id="as long as a message can be"),
    ],
)
def test_only_a_plain_yes_confirms(text, rest):
    assert after_yes(text) == rest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cancel my refund request", True),
        ("I've decided to keep it", True),
        ("ya no quiero el reembolso", True),
        ("quiero retirar mi solicitud", True),
        ("withdraw #1042", True),
        ("never mind", False),
        ("I want to withdraw my consent for e-mails", False),
        ("quiero retirar en tienda", False),
        ("don't cancel my refund please", False),
        ("no quiero retirar la solicitud", False),
        ("I don't want to return it by post, can you collect?", False),
        ("return the mugs from 1042, I'll keep the skillet", False),
    ],
)
def test_only_plain_words_withdraw_a_request(text, expected):
    assert withdraws(text) is expected


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("it arrived broken", "damaged"),
        ("The pump is completely cracked", "damaged"),
        ("the bottle leaked in the box", "damaged"),
        ("Llegó roto", "damaged"),
        ("you sent the wrong colour", "wrong"),
        ("This is not what I ordered", "wrong"),
        ("it didn't fix my damaged hair", None),
        ("my hair is damaged", None),
        ("it's not damaged, I just don't like it", None),
        ("what if it arrives damaged?", None),
        ("I ordered the wrong size", None),
        ("sorry, that was the wrong order number", None),
    ],
)
def test_damage_is_told_from_talk_of_damage(text, claim):
    assert claim_in(text) == claim


@pytest.mark.parametrize(
    "card",
    ["4242424242424242", "4242 4242 4242 4242", "5555-5555-5555-4444", "3782 822463 10005"],
)
@pytest.mark.parametrize("before", ["my card is ", "order 2001 "])
def test_card_numbers_are_masked(card, before):
    assert mask_cards(f"{before}{card}.") == f"{before}[card number]."


@pytest.mark.parametrize("number", ["112-3456789-0123456", "9400100000000000000017", "LLM-1001"])
def test_order_and_tracking_numbers_are_not_cards(number):
    assert mask_cards(number) == number


@pytest.mark.parametrize("said", ["at 15 can he drive", "a 2 TB hard drive", "2 for the road"])
def test_a_number_before_drive_or_road_is_not_always_an_address(said):
    assert without_contact_details(said) == said


def test_contact_details_are_removed_and_prices_stay():
    said = "I'm jo@example.com, +1 (415) 555-0132, 12 Elm Street. Is 200 ml $1,299.00?"
    assert without_contact_details(said) == "I'm [e-mail], [number], [address] Is 200 ml $1,299.00?"


@given(st.text())
def test_any_text_may_follow_a_greeting(text):
    assert "anything" in could_answer(text)
