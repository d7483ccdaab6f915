"""What the customer and staff are told of a request, by its kind and state."""

from dataclasses import replace

import pytest

from agent.returns.news import describe_request
from bot.support.change_card import staff_steps
from tests.bot.outfitters import EMAIL, OFFICE, requests, write_shop


@pytest.fixture
async def shop(harness, tmp_path):
    rules = "  store_credit: true\n  send_back: Post it to 4 Mill Road.\n"
    harness.shop, harness.jordan.email = write_shop(tmp_path, rules), EMAIL
    return await harness.start()


async def sent(shop, wish, *buttons):
    chat = shop.chat()
    await chat.say(wish)
    for button in (*buttons, "Yes, send the request"):
        await chat.click(button)
    await shop.click(shop.maya, shop.cards()[-1], "Approve")
    return chat, await shop.desk.ledger.get((await requests(shop))[-1]["id"])


async def test_store_credit_is_never_called_a_refund_and_calling_off_is_no_denial(shop):
    wish = "I want to return the jacket from OF-2001"
    await sent(shop, wish, "Changed my mind", "As store credit")
    assert "$100.00 of store credit for order OF-2001, to be given once" in shop.told(shop.jordan)
    await shop.click(shop.maya, shop.cards()[-1], "Call off")
    await shop.submit(shop.maya, {"note": "It never came back"})
    assert "has now called it off" in shop.told(shop.jordan)
    assert "refund" not in shop.told(shop.jordan)


async def test_an_exchange_is_worded_as_one_in_each_state(shop):
    chat, request = await sent(shop, "I want to exchange the umbrella from OF-2001", "1", "Red")
    shown = "\n".join(message.visible_text for message in chat.seen)
    assert "30-day return window" in shown and "You can return or exchange" not in shown
    voice = shop.desk.wording.voice("en")
    assert "Mill Road" in describe_request(voice, request)
    assert "Mill Road" not in describe_request(voice, replace(request, recalled=True))
    lowered = describe_request(voice, replace(request, to_credit=True, amount=300))
    assert "$3.00 of store credit. That is less than the $5.00" in lowered
    made = request.after("done", request.created_at).closed().after("denied", request.created_at)
    news = describe_request(voice, made)
    assert "We've made the exchange" in news and "called off the refund of $5.00" in news
    many = replace(request, new_items=request.new_items * 90)
    assert "91. Refund $5.00" in repr(staff_steps(many))


async def test_an_address_leaves_the_card_once_a_forgotten_customers_request_ends(shop):
    chat = shop.chat()
    await chat.say("I need to change the delivery address on OF-2002")
    await chat.click("Enter the address")
    await chat.submit(OFFICE | {"postcode": "", "country": "Ireland"})
    await chat.say("yes")
    assert "has no postcode" in shop.cards()[0].visible_text
    await shop.desk.ledger.forget(shop.jordan.id)
    await shop.click(shop.maya, shop.cards()[0], "Approve")
    assert "Harbor" in shop.cards()[0].visible_text
    await shop.click(shop.maya, shop.cards()[0], "Mark as done")
    card = repr(shop.cards()[0])
    assert "Harbor" not in card and "Elm" not in card and shop.jordan.id not in card


async def test_dropping_an_item_beside_a_swapped_one_does_not_cancel_the_order(shop):
    await sent(shop, "can I exchange the jacket in OF-2002 for another size", "Medium")
    await shop.click(shop.maya, shop.cards()[0], "Mark as done")
    chat = shop.chat()
    await chat.say("where is OF-2002?")
    assert "a person can: Rain Jacket" in await chat.click("Remove an item")
    assert "Total: $20.00" in await chat.click("Umbrella (Black)")
    await chat.click("Never mind")
    assert "Total: $20.00" in await chat.say("cancel just the umbrella in OF-2002")
