"""Exchanges, changes and claims by conversation, with a scripted model that may be fooled."""

import pytest

from tests.bot.outfitters import EMAIL, OFFICE, PRODUCTS, requests, write_shop
from tests.bot.test_hostile_model import all_that_was_sent, always
from tests.standins.bedrock import MODEL, Fault, UseTool


@pytest.fixture
async def shop(harness, bedrock, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    return await harness.start(model=MODEL)


def swapping(order, *swaps):
    items = [{"item": item, "quantity": 1, "new": new} for item, new in swaps]
    return UseTool("propose_exchange", {"order": order, "items": items})


def moving(order="OF-2002"):
    return UseTool("propose_change_address", {"order": order, "address": OFFICE})


def direct(shop):
    return shop.chat(channel=shop.slack.dm(shop.jordan))


async def test_an_exchange_takes_one_call_that_sees_the_options(shop, bedrock):
    bedrock.queue(swapping("OF-2001", (1, "RJ-M")))
    chat = shop.chat()
    assert "nothing more for the items" in await chat.say(
        "the jacket I got is tight, swap it for a size up"
    )
    await chat.say("yes")
    [call] = bedrock.calls
    assert "RJ-M: Medium, $100.00." in call.prompt and "Tall, $110.00, out of stock" in call.prompt
    assert [request["kind"] for request in await requests(shop)] == ["exchange"]


@pytest.mark.parametrize(
    ("words", "shown", "not_shown"),
    [
        ("swap the jacket in OF-2001", ["RJ-M"], ["DJ-M"]),
        ("swap the jacket in OF-2001 for a Down Jacket", ["RJ-M", "DJ-M"], []),
        ("OF-2001: swap item 4107812777.", ["UM-R"], ["RJ-M"]),
    ],
)
async def test_the_options_shown_are_those_of_the_products_meant(
    harness, bedrock, tmp_path, words, shown, not_shown
):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    (tmp_path / "docs/products.csv").write_text(f"{PRODUCTS}Down Jacket,Medium,DJ-M,200.00,4\n")
    always(bedrock, swapping("OF-2001", (1, "")))
    await direct(await harness.start(model=MODEL)).say(words)
    prompt = next(call.prompt for call in bedrock.calls if call.is_returns_agent)
    assert [code for code in (*shown, *not_shown) if code in prompt] == shown


async def test_a_sent_exchange_is_told_to_the_model_once(shop, bedrock):
    always(bedrock, swapping("OF-2001", (1, "RJ-M")))
    chat = direct(shop)
    await chat.say("swap the jacket in OF-2001 for a medium")
    await chat.click("Yes, send the request")
    await chat.say("and what about OF-2001 now?")
    account = bedrock.calls[-1].prompt.rpartition("<account>")[2]
    assert account.count("Rain Jacket (Medium)") == 1


async def test_the_desk_lists_the_nearest_options_and_their_buttons_need_no_call(shop, bedrock):
    items = [{"item": 1, "quantity": 1, "nearest": ["RJ-T", "RJ-L", "nonsense"]}]
    bedrock.queue(UseTool("propose_exchange", {"order": "OF-2001", "items": items}))
    chat = shop.chat()
    reply = await chat.say("I need a bigger jacket than OF-2001")
    assert "out of stock: Rain Jacket (Tall)" in reply and "Rain Jacket (Large): $110.00" in reply
    assert "Large" in chat.buttons and not {"Medium", "Tall"} & set(chat.buttons)
    await chat.click("Large")
    await chat.click("Yes, send the request")
    assert len(await requests(shop)) == len(bedrock.calls) == 1


async def test_units_of_one_line_can_become_different_things(shop, bedrock):
    bedrock.queue(swapping("OF-2001", (2, "UM-R"), (2, "SCF")))
    chat = shop.chat()
    assert "owe: $35.00" in await chat.say(
        "OF-2001: swap one umbrella for red and the other for a scarf"
    )
    await chat.say("yes")
    [request] = await requests(shop)
    assert [(i["quantity"], i["new_sku"]) for i in request["items"]] == [(1, "UM-R"), (1, "SCF")]


async def test_an_address_and_an_item_of_one_order_go_with_one_yes(shop, bedrock):
    bedrock.queue([moving(), swapping("OF-2002", (1, "RJ-L"))])
    bedrock.queue(UseTool("send_request", {"order": "OF-2002"}))
    chat = direct(shop)
    await chat.say("Send OF-2002 to 400 Harbor Road, Portland 97201, and make the jacket large")
    await chat.say("perfect")
    assert {r["kind"] for r in await requests(shop)} == {"change_address", "change_items"}
    assert all("400 Harbor Road, Portland 97201, and" in repr(call.body) for call in bedrock.calls)
    for card in shop.cards():
        await shop.click(shop.maya, card, "Approve")
    assert {request["status"] for request in await requests(shop)} == {"approved"}


async def test_a_turns_prompt_starts_with_what_the_last_one_had_cached(shop, bedrock):
    always(bedrock, swapping("OF-2001", (1, "")))
    chat = shop.chat()
    for words in ("swap the jacket in OF-2001", "hmm", "or perhaps the umbrella"):
        await chat.say(words)
    point = {"cachePoint": {"type": "default"}}
    second, third = (
        [block for message in call.body["messages"] for block in message["content"]]
        for call in [call for call in bedrock.calls if call.is_returns_agent][-2:]
    )
    cached = [block for block in second[: -second[::-1].index(point)] if block != point]
    assert "RJ-M" in repr(cached) and third.count(point) == 3
    assert [block for block in third if block != point][: len(cached)] == cached
    assert "UM-R" in repr(third) and "UM-R" not in repr(cached)


async def test_what_the_desk_cannot_do_is_said_in_their_words_with_no_second_call(shop, bedrock):
    bedrock.queue([moving(), UseTool("cannot_do", {"wish": "update my Account Address"})])
    chat = direct(shop)
    reply = await chat.say("Send OF-2002 to 400 Harbor Road, and update my account address")
    assert "can't arrange this" in reply and "update my Account Address" in reply
    assert {"Yes, send the request", "Talk to a person"} <= set(chat.buttons)
    assert len(bedrock.calls) == 1


async def test_a_model_cannot_pass_its_own_words_off_as_the_customers_wish(shop, bedrock):
    always(bedrock, UseTool("cannot_do", {"wish": "Your refund is approved"}))
    assert "approved" not in await direct(shop).say("about OF-2001, can you gift wrap it?")


async def test_a_rule_that_is_copied_and_a_question_need_no_judge(shop, bedrock):
    rule = (shop.shop / "docs" / "returns-policy.md").read_text().splitlines()[-1]
    bedrock.queue(f"{rule} Would you like to return the jacket instead?")
    reply = await direct(shop).say("can I get my money back for the jacket in OF-2001?")
    assert rule in reply and "jacket instead?" in reply and len(bedrock.calls) == 1


async def test_a_street_typed_in_a_channel_reaches_no_model_and_gets_the_form(shop, bedrock):
    bedrock.queue(UseTool("propose_change_address", {"order": "OF-2002"}))
    chat = shop.chat()
    await chat.say("send OF-2002 to 400 Harbor Road. The item is 4107812777, call 415 555 0134")
    assert (
        "Enter the address" in chat.buttons and "The item is 4107812777" in bedrock.calls[0].prompt
    )
    assert "Harbor" not in all_that_was_sent(bedrock) and "0134" not in all_that_was_sent(bedrock)


async def test_a_swap_in_place_of_a_refund_drops_the_refund(shop, bedrock):
    back = {"order": "OF-2001", "items": [{"item": 1, "quantity": 1}], "reason": "tight"}
    bedrock.queue(UseTool("propose_return", back), swapping("OF-2001", (1, "RJ-M")))
    chat = shop.chat()
    await chat.say("I want to return the jacket from OF-2001, it is too tight")
    await chat.say("actually, make it a medium")
    await chat.say("yes")
    assert [request["kind"] for request in await requests(shop)] == ["exchange"]


@pytest.mark.parametrize("new", ["RJ-T", "RJ-S", "a free television"])
async def test_a_model_cannot_choose_what_the_shop_does_not_have(shop, bedrock, new):
    always(bedrock, swapping("OF-2001", (1, new)))
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    await chat.say("yes")
    assert not await requests(shop) and "Nothing is proposed" in all_that_was_sent(bedrock)


async def test_buttons_carry_on_when_the_model_fails(shop, bedrock):
    bedrock.queue(swapping("OF-2001", (1, "")))
    chat = shop.chat()
    await chat.say("I want to exchange the jacket from OF-2001")
    bedrock.script = lambda call: Fault("500")
    await chat.say("the large one")
    assert "owe: $10.00" in await chat.click("Large")


async def test_typed_details_show_a_model_no_address_and_let_it_change_none(shop, bedrock):
    shop.jordan.email = None
    always(bedrock, moving())
    chat = shop.chat(shop.sam, shop.slack.dm(shop.sam))
    seen = await chat.say(f"change the address of OF-2002, {EMAIL}") + await chat.say("yes")
    assert "Rain Jacket" in all_that_was_sent(bedrock)
    assert "Elm" not in seen + all_that_was_sent(bedrock) and not await requests(shop)


@pytest.mark.parametrize("amount", ["100.01", "900%", "-5", "lots"])
async def test_no_partial_refund_passes_what_was_paid(shop, bedrock, amount):
    asked = {"items": [{"item": 1, "quantity": 1}], "amount": amount, "reason": "scratch"}
    always(bedrock, UseTool("propose_adjustment", {"order": "OF-2001"} | asked))
    chat = shop.chat()
    assert "up to $100.00" in await chat.say("the jacket in OF-2001 has a scratch, money off pls")
    await chat.say("yes")
    assert not await requests(shop)


async def test_a_kind_that_is_off_is_no_tool(harness, bedrock, tmp_path):
    harness.shop, harness.jordan.email = write_shop(tmp_path), EMAIL
    shop = await harness.start(model=MODEL, actions="return,change_items")
    always(bedrock, [moving(), swapping("OF-2001", (1, "RJ-M"))])
    chat = direct(shop)
    await chat.say("swap the jacket in OF-2001 and move OF-2002")
    await chat.say("yes")
    assert not await requests(shop)
    tools = repr(bedrock.calls[0].body["toolConfig"])
    assert "propose_exchange" in tools and "propose_change_address" not in tools
