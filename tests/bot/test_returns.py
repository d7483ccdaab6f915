"""A customer's side of returns, cancellations and order status, without a model."""

import pytest

from tools.orders.model import OrderSourceError

EMAIL = "jordan@example.com"
PRIVATE = ("Weekly Repair Mask", "$32", "jordan@", "94107")


async def test_a_refund_step_by_step_keeps_the_order_out_of_the_channel(harness, any_redis_url):
    await harness.start()
    chat = harness.chat()
    assert "order number" in await chat.say("I'd like a refund")
    assert "e-mail address" in await chat.say("it's llm 1001")
    side = await chat.say("How much is the curl cream?")
    assert "$24" in side and "e-mail address on order LLM-1001" in side
    await chat.click("Enter it privately")
    assert "reason" in await chat.submit({"details": EMAIL})
    summary = await chat.say("It made my hair greasy")
    assert "1 × Weekly Repair Mask: $32.00" in summary and "greasy" in summary
    assert "within 30 days of your order" in summary and "returns-policy.md" in summary
    assert not harness.cards()
    assert "manager, who will decide" in await chat.click("Yes, send the request")
    assert len(harness.cards()) == 1
    assert not any(detail in chat.public for detail in PRIVATE)
    assert not harness.slack.refused


@pytest.mark.parametrize(
    "opening",
    [
        f"Refund #LLM-1001 please, it gave me a rash. My e-mail is {EMAIL}",
        f"order 1001, {EMAIL}, I want my money back because it gave me a rash",
        "I'm Jordan Lee, 94107. I want to return llm1001 because it gave me a rash",
    ],
)
async def test_an_order_and_proof_already_given_are_not_asked_for(shop, opening):
    chat = shop.chat()
    assert "$32.00" in await chat.say(opening)
    await chat.click("Weekly Repair Mask")
    await chat.say(f"it gave me a rash, write to {EMAIL}")
    assert "manager, who will decide" in await chat.say("yes")
    card = shop.cards()[0].visible_text
    assert "gave me a rash" in card and EMAIL not in card


@pytest.mark.parametrize(
    ("opening", "reply"),
    [
        (f"refund LLM-999, {EMAIL}", "couldn't find order LLM-999"),
        ("refund LLM-1001, someone@example.com", "don't match order LLM-1001"),
        ("refund LLM-1001, I'm Jordan Lee", "I need the e-mail address"),
        (f"refund LLM-1002, {EMAIL}", "outside the 30-day return window"),
        (f"refund LLM-1006, {EMAIL}", "already been refunded"),
        ("refund LLM-1008, sam@example.com", "final sale"),
        ("refund LLM-1011, priya@example.com", "hasn't been paid"),
        (f"cancel my order LLM-1005, {EMAIL}", "already shipped"),
    ],
)
async def test_each_refusal_has_its_own_reply_and_no_card(shop, opening, reply):
    chat = shop.chat()
    assert reply in await chat.say(opening)
    assert "Yes, send the request" not in chat.buttons
    assert not shop.cards()


async def test_a_second_request_is_told_that_one_is_pending(shop):
    await shop.request_refund()
    assert "already pending" in await shop.chat().say("I want a refund for LLM-1001")
    assert len(shop.cards()) == 1


@pytest.mark.parametrize(
    ("steps", "way_out"),
    [
        (["I want a refund"], "never mind"),
        (["I want a refund", "LLM-1001"], "Never mind!"),
        (["I want a refund", "LLM-1001", EMAIL], "never mind"),
        (["I want a refund", "LLM-1001", EMAIL, "too greasy for me"], "no"),
    ],
)
async def test_a_customer_can_back_out_at_any_step(shop, steps, way_out):
    chat = shop.chat()
    for step in steps:
        await chat.say(step)
    assert "Nothing was requested" in await chat.say(way_out)
    await chat.say("yes")
    assert not shop.cards()


async def test_a_question_about_returning_is_answered_and_a_return_offered(shop):
    chat = shop.chat()
    reply = await chat.say("Can I return an opened product?")
    assert "unopened or gently used" in reply
    assert "order number" in reply or "order number" in await chat.click("Start a return")
    await chat.say(f"LLM-1001, {EMAIL}")
    await chat.click("Changed my mind")
    aside = await chat.say("how long will the refund take?")
    assert "5 to 10 business days" in aside and "waiting for you to confirm" in aside
    assert "manager, who will decide" in await chat.say("yes")


async def test_a_question_and_a_request_in_one_message_both_get_their_reply(shop):
    reply = await shop.chat().say("How much is the curl cream? Also I want to return LLM-1001.")
    assert "$24" in reply and "LLM-1001 is yours" in reply


async def test_a_customer_without_the_details_is_helped_and_then_gets_a_person(shop):
    chat = shop.chat()
    await chat.say("I want a refund")
    assert "confirmation e-mail" in await chat.say("I don't know my order number")
    assert "passed this to the team" in await chat.say("I can't find it")


async def test_a_question_or_a_hedge_is_no_confirmation(shop):
    chat = shop.chat()
    await chat.say(f"Return LLM-1001, {EMAIL}")
    await chat.click("Changed my mind")
    for hedge in ("ok but how long does a refund take?", "yes but wait", "yes?"):
        await chat.say(hedge)
    assert not await shop.desk.requests.of_user(shop.jordan.id)


async def test_someone_else_cannot_use_a_customers_details_or_buttons(shop):
    chat = shop.chat()
    await chat.say("I want a refund for LLM-1001")
    sam = chat.joined_by(shop.sam)
    assert "someone else's request" in await sam.click("Enter it privately")
    await chat.say(EMAIL)
    assert await sam.say("yes") == ""
    copied = await shop.chat(shop.sam).say(f"where is order LLM-1005? {EMAIL}")
    assert "can't verify" in copied and "1Z999" not in copied
    [card] = shop.cards()
    assert "Could not prove" in card.visible_text


async def test_guessing_ends_with_a_person(shop):
    chat = shop.chat(shop.sam)
    await chat.say("refund LLM-1001")
    replies = [await chat.say(f"guess{number}@example.com") for number in range(5)]
    assert "passed this to the team" in replies[-1]
    assert "$32" not in await shop.chat(shop.sam).say(f"refund LLM-1001 {EMAIL}")


async def test_a_profile_address_lets_a_customer_pick_an_order_without_typing(shop):
    shop.jordan.email = EMAIL
    chat = shop.chat()
    await chat.say("Where is my order?")
    status = await chat.click("LLM-1005")
    assert "UPS 1Z999AA10123456784" in status and "order export of" in status
    assert "1Z999" not in chat.public and "Heat Shield" not in chat.public


async def test_an_address_given_once_is_tried_on_the_next_order_but_opens_no_other(shop):
    chat = shop.chat()
    await chat.say(f"Where is order LLM-1001? {EMAIL}")
    assert "1Z999AA10123456784" in await chat.say("And where is order LLM-1005?")
    assert "I need the e-mail address" in await chat.say("And where is order LLM-1010?")


async def test_each_parcel_is_listed(shop):
    status = await shop.chat(shop.sam).say("where's my order LLM-1010? sam@example.com")
    assert "Parcel 1: USPS 9400100000000000000017, out for delivery" in status
    assert "Parcel 2: UPS 1Z999AA10123456795" in status


@pytest.mark.parametrize("place", ["direct", "own channel"])
async def test_where_only_the_customer_reads_nothing_is_ephemeral(harness, place):
    own = harness.slack.add_channel("jordan", [harness.jordan], private=True)
    await harness.start(customer_channels="jordan")
    chat = harness.chat(channel=own if place == "own channel" else harness.slack.dm(harness.jordan))
    await chat.say(f"refund LLM-1001, {EMAIL}")
    assert "$32.00" in chat.public and len(chat.new) == 1


async def test_some_items_now_and_the_rest_later_add_up_to_what_was_paid(shop):
    chat = shop.chat()
    await chat.say(f"I'd like to return order 1003, {EMAIL}")
    await chat.click("Define Curl Cream")
    await chat.click("1")
    await chat.click("Changed my mind")
    [*_, first_summary] = chat.new
    await chat.click("Add another item")
    assert "1 × Wide-Tooth Comb" in await chat.say("the comb too")
    await shop.click(shop.jordan, first_summary, "Yes, send the request")
    assert "earlier step" in chat.seen[-2].visible_text and not shop.cards()
    await chat.say("yes")
    await chat.say("I want to return the rest too")
    await chat.click("LLM-1003")
    assert "1 × Define Curl Cream" in await chat.click("Everything")
    await chat.say("they dried my hair out")
    await chat.say("yes")
    refunds = await shop.desk.ledger.for_order("LLM-1003")
    assert [refund.amount for refund in refunds] == [3519, 7625 - 3519]
    assert "LLM-1003: $35.19, pending" in shop.cards()[1].visible_text


async def test_two_orders_in_one_message_are_decided_apart(shop):
    chat = shop.chat()
    await chat.say(f"Refund LLM-1001 and LLM-1003, {EMAIL}")
    assert "order LLM-1003" in await chat.click("Not right for me")
    await chat.click("Everything")
    summaries = await chat.click("Changed my mind")
    assert "$32.00" in summaries and "$76.25" in summaries
    await chat.click("Yes, send the requests")
    first, second = sorted(shop.cards(), key=lambda card: card.text)
    await shop.click(shop.maya, second, "Approve")
    await shop.click(shop.maya, first, "Deny")
    await shop.submit(shop.maya, {"note": "Empty jar"})
    mine = await shop.desk.requests.of_user(shop.jordan.id)
    assert {r.order: r.status for r in mine} == {"LLM-1001": "denied", "LLM-1003": "approved"}


async def test_only_the_button_that_names_a_request_withdraws_it(shop):
    chat, card = await shop.request_refund()
    assert "waiting for a manager" in await shop.chat().say("What's the status of my refund?")
    await chat.say(f"cancel order LLM-1004, {EMAIL}")
    await chat.click("Ordered by mistake")
    await chat.say("yes")
    for words in ("Great, I'll keep the box in case you need it", "please cancel my return"):
        await chat.say(words)
    assert {r.status for r in await shop.desk.requests.of_user(shop.jordan.id)} == {"pending"}
    assert "has been withdrawn" in await chat.click("Withdraw the return of LLM-1001")
    assert "Withdrawn by the customer" in card.visible_text and not card.buttons
    assert shop.cards()[1].buttons


async def test_an_unshipped_order_is_cancelled_through_the_same_approval(shop):
    chat = shop.chat()
    assert "Total: $33.95" in await chat.say(f"Please cancel order LLM-1004, {EMAIL}")
    await chat.click("Ordered by mistake")
    assert "Please confirm" in await chat.say("yes, don't send it")
    await chat.say("yes")
    card = shop.cards()[0].visible_text
    assert "Cancellation request" in card and "Stop the shipment" in card


async def test_damage_outside_the_window_goes_to_a_manager_with_its_photo(shop):
    chat = shop.chat()
    assert "What's wrong" in await chat.say("", files={"jar.png": b"broken"})
    await chat.say("It arrived broken")
    assert "exception" in await chat.say(f"LLM-1002, {EMAIL}")
    await chat.say("yes")
    [card] = shop.cards()
    assert "Exception" in card.visible_text and "Photo 1" in card.visible_text
    assert "added that" in await chat.say("", files={"lid.png": b"cracked"})
    assert "Photo 2" in card.visible_text


async def test_a_photo_from_a_direct_message_is_copied_under_the_card(shop):
    chat = shop.chat(channel=shop.slack.dm(shop.jordan))
    await chat.say(f"LLM-1001 arrived broken, {EMAIL}", files={"jar.png": b"pixels"})
    await chat.say("yes")
    [card] = shop.cards()
    copies = [file.content for m in shop.slack.thread(shop.managers, card.ts) for file in m.files]
    assert copies == [b"pixels"]


async def test_a_recalled_item_is_an_exception(shop):
    _, card = await shop.request_refund("LLM-1009", "sam@example.com", shop.chat(shop.sam))
    assert "it is recalled" in card.visible_text


async def test_a_broken_order_source_gets_an_honest_reply_and_a_person(shop, monkeypatch):
    async def broken(*_, **__):
        raise OrderSourceError("down")

    monkeypatch.setattr(shop.desk.commerce.source, "find", broken)
    reply = await shop.chat().say("Where is order LLM-1005?")
    assert "can't reach the order system" in reply and "passed this to the team" in reply
    assert len(shop.cards()) == 1


async def test_the_whole_refund_works_in_spanish(shop):
    chat = shop.chat()
    assert "número de pedido" in await chat.say("Hola, quiero devolver mi pedido")
    assert "correo electrónico" in await chat.say("LLM-1001")
    assert "motivo" in await chat.say(EMAIL)
    assert "plazo de devolución de 30 días" in await chat.say("No me gusta cómo huele")
    assert "un responsable, que decidirá" in await chat.say("sí")
    await shop.click(shop.maya, shop.cards()[0], "Approve")
    assert "ha aprobado tu reembolso de 32,00" in shop.told(shop.jordan)


async def test_asking_after_a_refund_made_elsewhere_is_about_a_refund(shop):
    traces = []
    shop.desk.trace_listeners.append(traces.append)
    assert "order number" in await shop.chat().say("where is my refund")
    assert [trace["intent"] for trace in traces] == ["refund"]


@pytest.mark.parametrize("words", ["actually no", "no", "Do you ship to Canada?", "yes"])
async def test_no_words_at_the_reason_send_anything(shop, words):
    await shop.chat().say(f"return LLM-1001, {EMAIL}")
    chat = shop.chat()
    assert "Your reason" not in await chat.say(words)
    assert not await shop.desk.requests.of_user(shop.jordan.id)


@pytest.mark.parametrize(
    ("message", "says", "never"),
    [
        ("Return one curl cream from LLM-1003", "How many of the Define Curl Cream", "know"),
        ("third time I'm asking. LLM-1005. WHERE IS IT", "1Z999AA10123456784", "know"),
        (
            "I love the shampoo and the comb. I'd like to return the curl cream from LLM-1003",
            "How many of the Define Curl Cream",
            "Comb",
        ),
        ("return the shampoo from LLM-1001", "Which items", "Total"),
        ("where is LLM-1005? also I want to return LLM-1001", "1Z999", "for order LLM-1005"),
        ("where is LLM-1005? also I want to return LLM-1001", "for order LLM-1001", "know"),
        ("where's LLM-1005 and I want to return LLM-1001", "1Z999", "for order LLM-1005"),
        ("return the gloves from LLM-1001", "Which items", "Total"),
        ("Do NOT cancel LLM-1004", "hasn't shipped", "ask a manager to cancel"),
        ("What's in LLM-1003?", "Wide-Tooth Comb: 1 at $12.00", "know"),
        ("which of my orders haven't arrived?", "LLM-1004, placed on", "know"),
    ],
)
async def test_a_message_about_an_order_gets_what_it_asks_in_private(shop, message, says, never):
    shop.jordan.email = EMAIL
    chat = shop.chat()
    reply = await chat.say(message)
    assert says in reply and never not in reply
    assert says not in chat.public


async def test_what_was_paid_is_told_of_the_order_under_discussion(shop):
    chat = shop.chat()
    await chat.say(f"where is LLM-1003? {EMAIL}")
    assert "Total paid: $76.25" in await chat.say("how much did I pay?")


async def test_a_number_in_a_question_is_no_order(shop):
    assert "is yours" not in await shop.chat().say("Does the shampoo come in a 1001 size?")


@pytest.mark.parametrize("how", ["the jar had a big crack in it", "It arrived damaged"])
async def test_a_refusal_for_age_leads_to_the_exception(shop, how):
    chat = shop.chat()
    await chat.say(f"refund LLM-1002, {EMAIL}")
    assert {"It arrived damaged", "I got the wrong item"} <= set(chat.buttons)
    assert "exception" in await (chat.click(how) if how in chat.buttons else chat.say(how))
    await chat.say("yes")
    assert "Exception" in shop.cards()[0].visible_text


async def test_a_photo_with_words_about_another_order_stays_with_that_order(shop):
    shop.jordan.email = EMAIL
    chat, first = await shop.request_refund()
    await chat.say("also the comb from my other order arrived snapped", files={"a.png": b"snap"})
    assert "Add the photo to LLM-1001" in chat.buttons
    assert "1 × Wide-Tooth Comb" in await chat.click("LLM-1003")
    await chat.say("yes")
    second = shop.cards()[1].visible_text
    assert "Photo 1" in second and "snapped" in second and "Photo" not in first.visible_text


async def test_a_photo_with_words_can_join_the_pending_request_by_its_button(shop):
    chat, card = await shop.request_refund()
    await chat.say("you can see the jar is cracked here", files={"a.png": b"crack"})
    assert "added that" in await chat.click("Add the photo to LLM-1001")
    assert "Photo 1" in card.visible_text


async def test_asking_again_after_approval_is_told_so(shop):
    _, card = await shop.request_refund()
    await shop.click(shop.maya, card, "Approve")
    reply = await shop.chat().say("I want a refund for LLM-1001")
    assert "approved" in reply and "waiting for a manager" not in reply


async def test_a_reply_to_the_direct_message_with_the_decision_is_about_that_request(shop):
    _, card = await shop.request_refund()
    await shop.click(shop.maya, card, "Deny")
    await shop.submit(shop.maya, {"note": "The jar was empty"})
    direct = shop.chat(channel=shop.slack.dm(shop.jordan))
    for words in ("why?", "when will I get it?"):
        assert "The jar was empty" in await direct.say(words)
    assert "denied" not in await direct.say("Do you sell bicycles?")


async def test_a_recall_is_given_wherever_its_product_comes_up(shop):
    assert "recalled batch SS-2291" in await shop.chat().say("my serum dropper cracked")
    batch = await shop.chat().say("is batch SS-2291 recalled?")
    assert "recalled batch SS-2291" in batch and "couldn't find" not in batch
    chat = shop.chat(shop.sam)
    assert "Recall:" in await chat.say("I want to return LLM-1009, sam@example.com")
    assert "Serum" not in chat.public and "recall" not in chat.public.lower()


async def test_only_a_wrong_detail_of_the_customers_own_costs_attempts(shop):
    chat = shop.chat(shop.sam)
    await chat.say("where is LLM-1007? sam@example.com")
    for _ in range(6):
        assert "I need the e-mail address" in await chat.say("where is order LLM-1011?")
    for typo in ("pria@example.com", "priya@example.con"):
        assert "don't match" in await chat.say(f"where are LLM-1011 and LLM-1012? {typo}")
    assert "don't match" not in await chat.say("do you have a 1200 watt dryer?")
    assert "was cancelled" in await chat.say("priya@example.com")


async def test_a_recalled_item_is_not_asked_back_on_the_usual_conditions(harness, tmp_path):
    policy = harness.own_shop(tmp_path) / "docs" / "returns-policy.md"
    policy.write_text("---\nreturns: {window_days: 30, send_back: Post it unopened.}\n---\n")
    policy.write_text(
        policy.read_text() + "You have 30 days.\n\n## Condition\n\nItems must be unused."
    )
    await harness.start()
    _, usual = await harness.request_refund("LLM-1001")
    _, card = await harness.request_refund("LLM-1009", "sam@example.com", harness.chat(harness.sam))
    assert "you to check" in usual.visible_text and "you to check" not in card.visible_text
    await harness.click(harness.maya, card, "Approve")
    assert "follow the recall notice, and send nothing back unless" in harness.told(harness.sam)
    assert "unopened" not in harness.told(harness.sam)
    assert "No return needed" in [button.label for button in card.buttons]
