import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.insights.anonymity import anonymous_answer, anonymous_question
from kb.reading.documents import read_document


@pytest.mark.parametrize(
    ("asked", "kept"),
    [
        ("Can you gift wrap order #1042?", "Can you gift wrap order?"),
        ("can LLM-1001 be gift wrapped?", "can be gift wrapped?"),
        ("Can you wrap my order LLM 1001?", "Can you wrap my order?"),
        ("Do you wrap? Mail me at jo@example.com.", "Do you wrap?"),
        ("My name is Ana María Ruiz. Do you wrap?", "Do you wrap?"),
        ("I'm Pat O'Neil, do you wrap?", "do you wrap?"),
        ("Do you wrap? Thanks, jordan", "Do you wrap? Thanks"),
        ("Do you deliver to 12 High Street, SW1A 1AA?", "Do you deliver to?"),
        ("Is 94107 in your area? Ring +1 415 555 0134", "Is in your area?"),
        ("¿Envuelven el pedido 1042?", "¿Envuelven el pedido?"),
        ("jo@example.com", ""),
    ],
)
def test_a_question_loses_its_personal_details(asked, kept):
    assert anonymous_question(asked, ["Jordan Lee"]) == kept


@pytest.mark.parametrize(
    "question",
    [
        "Will the 1000 ml bottle cost $1200 in March 2027?",
        "I am pregnant, can I use SPF 50 on 3b curls?",
        "Can I order 2 in sleek black?",
    ],
)
def test_a_question_keeps_what_is_not_personal(question):
    assert anonymous_question(question, ["Will Lee"]) == question


def test_a_model_number_in_the_shops_documents_is_no_order_number():
    page = read_document("dryer.md", b"# Dryer\n\nThe XR-5000 has two speeds.", "USD")
    kept = anonymous_question("Is the xr-5000 in XR-5001 loud?", documents=[page])
    assert kept == "Is the xr-5000 in loud?"


def test_a_reply_loses_the_sentences_that_are_about_one_customer():
    reply = "Hi Jo! Wrapping is $3.\nI added it to #1042. It takes 2 days, Jordan."
    kept = "Hi! Wrapping is $3.\nIt takes 2 days."
    assert anonymous_answer(reply, ["Jordan Lee"]) == (kept, ["I added it to [number]."])


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Do", "you", "wrap?", "order", "is", "fine.", ",", "\n"])),
    st.sampled_from(["zed@example.com", "#88231", "ZX-88231", "415-555-8823", "Zed", "QUILL's"]),
    st.integers(0, 9),
)
def test_a_detail_goes_wherever_it_stands(words, detail, place):
    text, names = " ".join([*words[:place], detail, *words[place:]]), ["Zed Quill"]
    for kept in (anonymous_question(text, names), anonymous_answer(text, names)[0]):
        assert not any(part in kept.lower() for part in ("zed", "quill", "8823"))
