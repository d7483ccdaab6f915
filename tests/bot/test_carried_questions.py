"""Short follow-ups in Slack, with and without a model."""

import json

from tests.standins.bedrock import MODEL, Bedrock


async def test_a_question_is_carried_from_product_to_product_across_a_restart(floor):
    await floor.start()
    chat = floor.chat()
    await chat.say("What ingredients are in the curl cream?")
    assert "rice protein" in await chat.say("And the mask?")
    await floor.restart()
    answer = await chat.say("what about the mousse")
    assert "bamboo extract" in answer
    assert "$21" not in answer


async def test_a_carried_question_may_have_to_ask_which(shop):
    chat = shop.chat()
    await chat.say("How much is the mask?")
    assert "Which do you mean" in await chat.say("same for the shampoo?")
    assert "Shampoo costs $18.00.\nSource" in await chat.click("Hydrate Shampoo")
    assert "Comb costs $12.00.\nSource" in await chat.say("and the comb?")


async def test_the_model_is_asked_the_whole_question(floor, monkeypatch):
    async with Bedrock() as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        await floor.start(model=MODEL)
        chat = floor.chat()
        await chat.say("What ingredients are in the curl cream?")
        assert "rice protein" in await chat.say("And the mask?")
        prompt = json.dumps(bedrock.calls[-1].body["messages"][-1])
        assert "What ingredients are in the mask?" in prompt
