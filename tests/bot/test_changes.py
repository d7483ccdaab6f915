"""Exchanges, changes, claims and partial refunds by buttons and forms, with no model."""

import json
import threading

import pytest

from kb.catalogue.names import Names
from tests.bot.outfitters import EMAIL, OFFICE, orders, requests, write_shop
from tests.standins.stripe import Stripe


@pytest.fixture
async def unstarted(harness, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    return harness


@pytest.fixture
async def shop(unstarted):
    return await unstarted.start()


async def approved(shop):
    await shop.click(shop.maya, shop.cards()[-1], "Approve")
    return shop.cards()[-1]


async def at_the_address_summary(chat):
    await chat.say("I need to change the delivery address on OF-2002")
    await chat.click("Enter the address")
    return await chat.submit(OFFICE)


async def test_an_exchange_offers_what_is_in_stock_and_tells_staff_what_to_do(shop):
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    assert {"Medium", "Large"} <= set(chat.buttons) and not {"Tall", "Small"} & set(chat.buttons)
    summary = await chat.click("Large")
    assert "Rain Jacket (Small) → Rain Jacket (Large)" in summary and "owe: $10.00" in summary
    assert not await requests(shop)
    await chat.say("yes")
    card = await approved(shop)
    assert "Send 1 × Rain Jacket (Large) (SKU RJ-L) in place of" in card.visible_text
    assert "Invoice the customer for $10.00." in card.visible_text
    assert "I'll tell you when it is done" in shop.told(shop.jordan)
    await shop.click(shop.maya, card, "Mark as done")
    [request] = await requests(shop)
    assert (request["kind"], request["status"]) == ("exchange", "done")
    assert (request["amount"], request["charge"]) == ("0.00", "10.00")
    assert [(item["sku"], item["new_sku"]) for item in request["items"]] == [("RJ-S", "RJ-L")]
    assert "We've made the exchange" in shop.told(shop.jordan) and "Jacket" not in chat.public


async def test_another_product_can_be_typed_and_the_difference_comes_back(shop):
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    await chat.say("the wool scarf")
    assert "get back: $40.00" in await chat.click("Wool Scarf")
    await chat.click("Yes, send the request")
    assert "Refund $40.00 to the original" in (await approved(shop)).visible_text


async def test_before_shipping_an_exchange_is_a_change_that_is_checked_again_at_the_click(shop):
    chat = shop.chat()
    await chat.say("can I exchange the jacket in OF-2002 for another size")
    assert "before it ships" in await chat.click("Medium")
    await chat.say("yes")
    shipped = [order | {"status": "shipped"} for order in orders()]
    (shop.shop / "orders/orders.json").write_text(json.dumps(shipped))
    await shop.desk.commerce.files.refresh()
    await shop.desk.requests.approve(shop.maya.id, (await requests(shop))[0]["id"], 1)
    await shop.slack.until(lambda: "shipped before your request" in shop.told(shop.jordan))
    assert [(r["kind"], r["status"]) for r in await requests(shop)] == [("change_items", "denied")]


async def test_cancelling_one_item_leaves_the_rest(shop):
    chat = shop.chat()
    summary = await chat.say("cancel just the umbrella in OF-2002")
    assert "Total: $20.00" in summary and "Jacket" not in summary
    assert "Cancel the whole order" in chat.buttons
    await chat.say("yes")
    assert "take 1 × Umbrella (Black) off the order" in (await approved(shop)).visible_text


async def test_a_removal_can_become_a_cancellation(shop):
    chat = shop.chat()
    await chat.say("cancel my order with the umbrella, OF-2002")
    assert "Total: $120.00" in await chat.click("Cancel the whole order")


async def test_an_address_is_typed_into_a_form_and_the_card_shows_old_and_new(shop):
    chat = shop.chat()
    assert "400 Harbor Road" in await at_the_address_summary(chat)
    await chat.say("yes")
    card = shop.cards()[0].visible_text
    assert "From: Jordan Lee, 12 Elm Street" in card and "To: Jordan Lee, 400 Harbor Road" in card
    assert "Harbor" not in chat.public and "Elm" not in chat.public
    await shop.click(shop.maya, await approved(shop), "Mark as done")
    [request] = await requests(shop)
    assert request["address"] == OFFICE | {"name": "Jordan Lee", "region": "", "country": ""}
    await shop.desk.ledger.forget(shop.jordan.id)
    assert "Harbor" not in repr(await shop.desk.ledger.get(request["id"]))


async def test_a_stated_wish_for_another_address_gets_no_quotation(harness):
    reply = await (await harness.start()).chat().say("I need to confirm my shipping address")
    assert "Source" not in reply and "order" in reply


async def test_an_address_without_its_postcode_is_asked_for_again(shop):
    chat = shop.chat()
    await at_the_address_summary(chat)
    await chat.click("Edit")
    assert "needs its postcode" in await chat.submit({"line1": "9 Pier Lane", "postcode": ""})
    await chat.say("yes")
    assert not await requests(shop)
    await chat.click("Edit")
    assert "9 Pier Lane, Suite 9, Portland, 97209" in await chat.submit({"postcode": "97209"})
    assert "Pier" not in chat.public


async def test_edit_opens_the_form_with_what_was_typed(shop):
    chat = shop.chat()
    await at_the_address_summary(chat)
    await chat.click("Edit")
    assert "400 Harbor Road, #4 | rear, Portland" in await chat.submit({"line2": "#4 | rear"})
    await chat.click("Edit")
    assert "#4 | rear, Salem" in await chat.submit({"city": "Salem"})
    await chat.click("Edit")  # too long for a button, once it is escaped
    await chat.submit(dict.fromkeys([*OFFICE, "name"], '"' * 100))
    assert "Edit" in chat.buttons


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("  send_back: Post it to 4 Mill Road at your own cost.\n", "4 Mill Road at your own cost"),
        ("  send_back: no\n", "need not send anything back"),
        ("", "Our label costs $6, which you pay at the counter. It is free for faulty goods."),
    ],
)
@pytest.mark.parametrize(("wish", "pick"), [("return", "Changed my mind"), ("exchange", "Large")])
async def test_the_summary_says_what_sending_it_back_takes(unstarted, rule, said, wish, pick):
    policy = write_shop(unstarted.shop, rule) / "docs/returns-policy.md"
    postage = "Our label costs $6, which you pay at the counter. It is free for faulty goods."
    more = f"## Return postage\n{postage}\n\nDo not wrap it.\n## Gifts\nWe wrap gifts.\n"
    policy.write_text(policy.read_text() + more)
    chat = (await unstarted.start()).chat()
    await chat.say(f"I want to {wish} the jacket from OF-2001")
    summary = await chat.click(pick)
    assert said in summary and "wrap" not in summary
    assert (postage in summary) == ("send_back: no" not in rule)


@pytest.mark.parametrize("wish", ["return the scarf", "return something", "exchange something"])
async def test_an_item_that_came_by_exchange_gets_a_person_and_no_other_item(shop, wish):
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    await chat.say("the wool scarf")
    await chat.click("Wool Scarf")
    await chat.say("yes")
    await shop.click(shop.maya, await approved(shop), "Mark as done")
    chat = shop.chat()
    seen = await chat.say(f"I want to {wish} from OF-2001")
    assert "but a person can: Wool Scarf" in seen
    assert {"Talk to a person", "Umbrella (Black)"} <= set(chat.buttons)


async def test_a_yes_confirms_only_the_address_that_was_shown(shop):
    chat = shop.chat()
    await at_the_address_summary(chat)
    first = chat.new[-1]
    await chat.click("Edit")
    await chat.submit(OFFICE | {"line1": "9 Pier Lane"})
    await shop.click(shop.jordan, first, "Yes, send the request")
    assert not await requests(shop)


async def test_typed_details_neither_show_an_address_nor_redirect_a_parcel(shop):
    chat = shop.chat(shop.sam)
    shop.jordan.email = None
    seen = await chat.say(f"change the delivery address on OF-2002, {EMAIL}")
    assert "a person has to confirm who you are" in seen and "Elm" not in seen
    assert "Enter the address" not in chat.buttons and "needs a person" in repr(shop.cards()[0])
    assert "perhaps not theirs" in shop.cards()[0].visible_text


async def test_a_parcel_that_never_came_is_claimed_and_the_card_shows_its_tracking(shop):
    chat = shop.chat()
    assert "send it again or refund it" in await chat.say("OF-2003 never turned up")
    assert "again, to the same address" in await chat.click("It hasn't arrived")
    assert "Total: $100.00" in await chat.click("Refund it instead")
    await chat.click("Send it again instead")
    await chat.say("yes")
    card = shop.cards()[0].visible_text
    assert "It has not arrived" in card and "UPS 1Z42, in transit" in card
    assert "No money moves" in card


async def test_money_in_place_of_a_replacement_is_called_a_refund(shop):
    chat = shop.chat()
    await chat.say("OF-2003 never turned up")
    await chat.click("It hasn't arrived")
    await chat.click("Refund it instead")
    await chat.say("yes")
    assert "Refund request for OF-2003: $100.00" in shop.cards()[0].visible_text
    assert "Withdraw the refund of OF-2003" in chat.buttons


async def test_a_late_parcel_is_offered_a_claim_unasked_and_no_reply_comes_twice(shop):
    chat = shop.chat()
    replies = [await chat.say("where is OF-2003?")]
    assert {"It hasn't arrived", "Talk to a person"} <= set(chat.buttons)
    replies += [await chat.say("where is OF-2003?") for _ in range(2)]
    assert len(set(replies)) == 3 and "passed this to the team" in replies[-1]


async def test_what_cannot_be_sent_again_is_refunded(shop):
    chat = shop.chat()
    await chat.say("OF-2004 says delivered but I never got it")
    summary = await chat.click("It hasn't arrived")
    assert "can be sent again just now" in summary and "Total: $40.00" in summary


async def test_part_of_the_money_leaves_the_item_returnable_for_the_rest(shop):
    chat = shop.chat()
    await chat.say("The jacket from OF-2001 is cheaper now, I only want the $15 difference")
    assert "get back: $15.00" in await chat.click("The price has dropped")
    await chat.say("yes")
    await shop.click(shop.maya, await approved(shop), "Mark as paid")
    assert "Total: $85.00" in await shop.chat().say("I want to return the jacket from OF-2001")


async def test_no_more_is_asked_for_than_is_left(shop):
    chat = shop.chat()
    await chat.say("can I have a partial refund on the jacket in OF-2001")
    assert "up to $100.00" in await chat.say("$145")
    assert "get back: $10.00" in await chat.say("10%")


async def test_store_credit_is_the_customers_choice_where_the_shop_offers_it(unstarted):
    write_shop(unstarted.shop, "  store_credit: true\n")
    shop = await unstarted.start()
    chat = shop.chat()
    await chat.say("I want to return the jacket from OF-2001")
    await chat.click("Changed my mind")
    assert "store credit, not money" in await chat.click("As store credit")
    await chat.say("yes")
    card = await approved(shop)
    assert "$100.00 of store credit" in card.visible_text
    await shop.click(shop.maya, card, "Mark as paid")
    assert "You have been given $100.00 of store credit" in shop.told(shop.jordan)


async def test_a_kind_that_is_turned_off_gets_a_person_and_no_button(unstarted):
    shop = await unstarted.start(actions="return, cancel")
    chat = shop.chat()
    assert "can't arrange that" in await chat.say("I want to exchange the jacket from OF-2001")
    assert chat.buttons == ["Talk to a person"]
    await chat.say("where is OF-2002?")
    assert "Cancel an order" in chat.buttons and "Change an address" not in chat.buttons
    assert "can't arrange that" in await chat.say("cancel just the umbrella in OF-2002")


@pytest.mark.parametrize(
    ("order", "refusal"), [("OF-2005", "outside the 30-day"), ("OF-2003", "on its way")]
)
async def test_an_exchange_needs_a_delivered_item_within_the_window(shop, order, refusal):
    assert refusal in await shop.chat().say(f"I want to exchange the jacket from {order}")


async def test_a_large_shop_is_searched_off_the_event_loop(shop, monkeypatch):
    threads, in_question = set(), Names.in_question

    def watched(names, text):
        threads.add(threading.current_thread())
        return in_question(names, text)

    monkeypatch.setattr("kb.library._LARGE", 0)
    monkeypatch.setattr(Names, "in_question", watched)
    chat = shop.chat()
    assert "$" in await chat.say("How much is the wool scarf?") and chat.buttons
    await chat.say("I want to exchange the jacket from OF-2001")
    await chat.say("the wool scarf")
    assert "Wool Scarf" in chat.buttons
    assert threads and threading.current_thread() not in threads


@pytest.mark.parametrize("words", ["it's late", "still not here", "it is really late now"])
async def test_a_few_words_after_the_status_get_the_offer_of_a_claim(shop, words):
    chat = shop.chat()
    await chat.say("where is OF-2004?")
    await chat.say(words)
    assert "It hasn't arrived" in chat.buttons


async def test_asking_after_another_order_does_not_move_an_exchange_to_it(shop):
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    seen = await chat.say("whats up with OF-2003")
    assert "1Z42" in seen and "dropped" not in seen


async def test_saying_twice_that_it_did_not_help_fetches_a_person(shop):
    chat = shop.chat()
    assert "ask a person" in await chat.say("that didn't help")
    assert "passed this to the team" in await chat.say("that didn't help")


async def test_store_credit_that_stripe_has_refunded_is_held_and_can_be_called_off(unstarted):
    write_shop(unstarted.shop, "  store_credit: true\n")
    paid = [orders()[3] | {"payment_id": "pi_1"}]
    (unstarted.shop / "orders/orders.json").write_text(json.dumps(paid))
    async with Stripe() as stripe:
        stripe.add_payment("pi_1", 4000)
        stripe.add_refund("pi_1", 4000)
        chat = (shop := await unstarted.start(**stripe.settings)).chat()
        await chat.say("I want to return OF-2004")
        for button in ("Changed my mind", "As store credit", "Yes, send the request"):
            await chat.click(button)
        card = await approved(shop)
        assert "Do not pay it yet" in card.visible_text and "$40.00 as re_" in card.visible_text
        assert "Give *" not in card.visible_text
        await shop.click(shop.maya, card, "Call off")
        await shop.submit(shop.maya, {"note": "Already refunded"})
        assert "called it off" in shop.told(shop.jordan)


async def with_pegs(unstarted, name, count):
    pegs = [{"name": f"{name} {n}", "price": "1", "quantity": 1} for n in range(count)]
    order = orders()[1] | {"items": [*orders()[1]["items"], *pegs]}
    (unstarted.shop / "orders/orders.json").write_text(json.dumps([order]))
    return await unstarted.start()


async def test_a_card_says_how_many_steps_it_leaves_out(unstarted):
    shop = await with_pegs(unstarted, "Peg", 130)
    chat = shop.chat()
    await chat.say("cancel just the umbrella in OF-2002")
    await chat.click("Everything except Umbrella (Black)")
    await chat.say("yes")
    [request] = await requests(shop)
    card = (await approved(shop)).visible_text
    assert f"101. …and 31 more: see {request['id']}" in card and "102. Refund $230.00" in card
    assert len(request["items"]) == 131


async def test_a_summary_and_a_card_that_are_too_long_keep_their_sums_and_buttons(unstarted):
    name = "Hand-turned clothes peg of beech from managed woods, with a stainless spring, no."
    shop = await with_pegs(unstarted, name, 160)
    chat = shop.chat()
    await chat.say("cancel just the umbrella in OF-2002")
    summary = await chat.click("Everything except Umbrella (Black)")
    assert "… (+" in summary and "$260.00" in summary
    await chat.click("Yes, send the request")
    card = await approved(shop)
    assert "… (+" in card.visible_text and "Refund $260.00" in card.visible_text
    assert "Mark as done" in [button.label for button in card.buttons]
    assert {call.error for call in shop.slack.refused} == {"msg_blocks_too_long"}
    shop.slack.refused.clear()
