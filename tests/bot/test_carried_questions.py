"""Short follow-ups in Slack, with and without a model."""

import json

from tests.standins.bedrock import MODEL


async def test_a_question_is_carried_from_product_to_product_across_a_restart(harness):
    await harness.start()
    chat = harness.chat()
    await chat.say("What ingredients are in the curl cream?")
    assert "rice protein" in await chat.say("And the mask?")
    await harness.restart()
    answer = await chat.say("what about the mousse")
    assert "bamboo extract" in answer
    assert "$21" not in answer


async def test_a_carried_question_may_have_to_ask_which(shop):
    chat = shop.chat()
    await chat.say("How much is the mask?")
    assert "Which do you mean" in await chat.say("same for the shampoo?")
    assert "Shampoo costs $18.00.\nSource" in await chat.click("Hydrate Shampoo")
    assert "Comb costs $12.00.\nSource" in await chat.say("and the comb?")


async def test_the_model_gets_the_earlier_question_and_the_new_products_page(harness, bedrock):
    await harness.start(model=MODEL)
    chat = harness.chat()
    await chat.say("What ingredients are in the curl cream?")
    await chat.say("And the mask?")
    call = next(call for call in bedrock.calls if call.question == "And the mask?")
    assert "rice protein" in call.prompt
    assert "What ingredients are in the curl cream?" in json.dumps(call.body["messages"][0])
