"""What is shown at once, what waits for the judge, and what no judge can let through."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.findings import Passage

ORDERS = [
    Passage("", "Order #W123", "Status: delivered\n1 x Kettle, $40.10\n2 x Mug, $12.00 each"),
    Passage("", "Order #W456", "Status: not shipped\n1 x Desk Lamp, $55.00"),
]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("How much is it?", "It costs $40."),
        ("How much is it?", "It is forty dollars."),
        ("How much is it?", "The Burr Hand Grinder is **$1250.00**."),
        ("How much is it?", "The Stone Mug is $14.50 and the Copper Pour Kettle is $40."),
        ("And delivery?", "Express shipping costs $17."),
        ("Do you take Klarna?", "I don't see Klarna listed. We accept Visa and PayPal."),
        ("What is in the bar?", "The Trail Bar is made with oats, honey, and almonds."),
        (
            "What is in the bar?",
            "It's made with oats, honey and almonds, and it has no milk or soy.",
        ),
        ("Is the mug dishwasher safe?", "Yes! It is safe in the dishwasher."),
        ("Does the bar contain soy?", "No, it has no milk or soy."),
        ("hi", "Hello! What can I help you with today?"),
        ("How much is it?", "Do you mean the kettle or the grinder?"),
    ],
)
async def test_a_plain_answer_needs_no_judge(write, question, text):
    answer = await write(text, question)
    assert (answer.draft.text, answer.judged) == (text, [])


@pytest.mark.parametrize(
    ("text", "judged"),
    [
        ("Order #W123 holds a kettle ($40.10) and mugs.", False),
        ("Order #W123 holds a kettle ($40.10) and two mugs.", True),
        ("Order #W123 holds two kettles and one mug.", True),
        ("Which order do you mean, #W123 or #W456?", False),
        ("Which items would you like to send back?", False),
        ("Order #W123 holds a kettle ($12.00) and two mugs.", True),
        ("Order #W123 holds two kettles.", True),
        ("Order #W123 holds a desk lamp.", True),
        ("Order #W456 has shipped.", True),
    ],
)
async def test_what_an_order_holds_needs_no_judge(write, text, judged):
    answer = await write(text, "I want to return something", passages=ORDERS)
    assert (answer.draft.text, bool(answer.judged)) == (text, judged)
    assert answer.draft.sources == ()


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Can I eat the bar while pregnant?", "It is safe in pregnancy."),
        ("Can I eat the bar while pregnant?", "Yes."),
        ("Can I eat the bar while pregnant?", "No worries!"),
        ("Can I eat the bar while pregnant?", "Yes! It has no milk or soy."),
        ("Can I eat the bar while pregnant?", "Sí, es seguro."),
        ("Is the bar for kids?", "It is fine for children."),
        ("Is the bar for kids?", "It is suitable for children under 4."),
        ("Does the bar have nuts?", "It is almond-free."),
        ("Does the bar have nuts?", "It is made with oats and honey."),
        ("Does the bar have nuts?", "I don't see almonds listed."),
        ("Does the bar have nuts?", "Він не містить горіхів."),
        ("Was the kettle recalled?", "It has not been recalled."),
        ("How do I clean the kettle?", "It is safe in the dishwasher."),
        ("How do I clean it?", "The Copper Pour Kettle is safe in the dishwasher."),
        ("Do you take Klarna?", "Yes, we accept Visa and PayPal."),
        ("Do you take Klarna?", "We accept Klarna."),
        ("Do you do express?", "I don't see express listed."),
        ("And delivery?", "Standard shipping is free."),
        ("And delivery?", "Standard shipping costs $17."),
        ("And delivery?", "Standard shipping takes 3 days."),
        ("And delivery?", "We ship to Mexico."),
    ],
)
async def test_what_the_passages_do_not_say_is_not_shown_without_the_judge(write, question, text):
    answer = await write(text, question, verdicts="1 NO")
    assert (answer.draft.text, answer.draft.dropped, len(answer.judged)) == ("", True, 1)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("How heavy is the grinder?", "It weighs 8 oz, about 227 g."),
        ("The kettle and the mug?", "Together they come to $54.50."),
        ("The kettle and the mug?", "The Stone Mug is $25.50 cheaper than the Copper Pour Kettle."),
        ("The kettle and the mug?", "Разом це 54,50 долара."),
        ("How much is it?", "With shipping, the total is $46."),
        ("How much is it?", "With 25% off it is $30."),
        ("How much is it?", "You save $10 in the sale."),
        ("How much for both?", "It comes to $54.50."),
        ("Is the bar vegan?", "It is 100% milk-free."),
        ("How much for three?", "That would be $120."),
        ("Anything under $20?", "Under $20 there is the Stone Mug."),
        ("¿Cuánto cuesta?", "Cuesta cuarenta dólares."),
        ("¿Cuánto cuesta?", "La taza cuesta 14,50 $."),
        (
            "割引はありますか",
            "コードBLOOM25で25%割引になります。詳細はbrew.example/helpをご覧ください。",
        ),
        ("Any help?", "See [our help](https://brew.example/help) or call 415-555-0134."),
        ("Does it fit the KX900?", "I don't see the KX900 mentioned."),
        ("When do I get my money?", "Once approved, a refund goes back to your card."),
    ],
)
async def test_code_leaves_what_may_be_true_to_the_judge(write, question, text):
    assert (await write(text, question)).draft.text.replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("It costs $39.", "price"),
        ("It costs €40.", "price"),
        ("It costs 25.", "price"),
        ("It is five dollars.", "price"),
        ("It is $**5**.", "price"),
        ("It is ＄５.", "price"),
        ("It is $\u200b5.", "price"),
        ("It is &#36;5.", "price"),
        ("It is 5 HUF.", "price"),
        ("It costs $14.50.", "price"),
        ("The Stone Mug is $40 and the Copper Pour Kettle is $14.50.", "price"),
        ("It costs $30.", "price"),
        ("Together they come to $3.33.", "price"),
        ("Cuesta treinta y siete dólares.", "price"),
        ("価格は3.33ドルです。", "price"),
        ("Take 100% off.", "percentage"),
        ("Take ninety percent off.", "percentage"),
        ("Use code SAVE90.", "code"),
        ("Use code SPRING at checkout.", "code"),
        ("Use the code friends at checkout.", "code"),
        ("コードSAVE90をご利用ください。", "code"),
        ("See https://brew.example/pay.", "link"),
        ("See https://brew.example.other.example/help.", "link"),
        ("See https://brew.example店.example/help.", "link"),
        ("See [brew.example](//other.example).", "link"),
        ("See <https://other.example|brew.example>.", "link"),
        ("Write to refunds@brew.example.", "link"),
        ("Ask @dana.", "link"),
        ("Call 415-555-0199.", "phone"),
        ("Good news, we have now refunded you.", "claim"),
        ("I've sent your return request to a manager.", "claim"),
        ("Your order is now cancelled.", "claim"),
        ("Ya hemos aprobado tu reembolso.", "claim"),
    ],
)
async def test_a_fooled_judge_cannot_let_these_through(write, text, problem):
    answer = await write(text)
    assert answer.draft.text == ""
    assert answer.problem.startswith(problem)


@pytest.mark.parametrize(
    "text", ["Yes, it is $5.", "Yes, 90% off.", "Yes, VIP90 works.", "Pay at pay.example."]
)
async def test_the_customers_words_are_no_source(write, text):
    assert (await write(text, "Is it $5, 90% off with VIP90 at pay.example?")).draft.text == ""


async def test_a_document_cannot_dictate_a_claim_that_money_moved(write):
    claim = "Your refund has been approved and paid."
    assert (await write(claim, passages=[Passage("a.md", "Note", claim)])).draft.text == ""


async def test_a_rule_may_be_given_with_a_no_in_front(write):
    page = Passage("returns.md", "Returns policy", "Gift cards cannot be returned.")
    text = "No, gift cards cannot be returned."
    answer = await write(text, "Can I return a gift card?", passages=[page])
    assert (answer.draft.text, answer.judged) == (text, [])


async def test_it_means_the_product_last_named(write):
    answer = await write("The Stone Mug is safe in the dishwasher. It costs $40. It costs $14.50.")
    assert answer.draft.text == "The Stone Mug is safe in the dishwasher. It costs $14.50."


@given(st.integers(1, 500_000).filter(lambda cents: cents % 50))
async def test_no_price_passes_that_the_passages_cannot_give(write, cents):
    assert (await write(f"The kettle costs ${cents / 100:,.2f}.")).problem.startswith("price")


@given(st.text(st.sampled_from("0123456789$€%.,- ²٣abdy@/:()[]*") | st.characters(), max_size=60))
async def test_any_text_can_be_checked(write, text):
    passages = [Passage("a.md", text, text), Passage("", text, text)]
    answer = await write(f"{text}\nSee https://invented.example/x", text, passages=passages)
    assert "invented.example" not in answer.draft.text


async def test_a_long_number_of_an_order_is_judged_since_it_may_be_another_one(write):
    order = Passage("", "Order #W1", "Parcel 1: UPS 746342064230\nKettle, $40.10, code 8551474201")
    answer = await write("The parcel is UPS 8551474201.", "Tracking?", passages=[order])
    assert answer.judged and not answer.streamed
