"""A conversation that Deskhand 0.2.0 left halfway goes on from the same step.

There is one for each step, in a channel's thread and in a direct message. Its checkpoint holds the
channels `memory` (with `people[user]["errands"][-1]["awaiting"]`), `outcome` and `incoming`.

| Step     | Known so far                         | Goes on with                                  |
|----------|--------------------------------------|-----------------------------------------------|
| order    | They want to return something        | The order's number                            |
| proof    | The order                            | Their e-mail address                          |
| items    | Ownership is proved                  | "Stone Mug", typed or the old button          |
| quantity | `counting` is "stone mug"            | "2", typed or the old button                  |
| confirm  | `lines` is {"stone mug": 2}          | "yes", or the old "Yes, send the request"     |
| reason   | They have confirmed                  | A reason, or the old "Changed my mind"        |
| cancel   | A cancellation's summary was shown   | "yes", or the old "Yes, send the request"     |
| offer    | Two answers in `history`, the kettle | "yes", or the old "Talk to a person"          |
|          | in `focus`, and a person `offered`   |                                               |

Each return ends as a card for two mugs, and nothing that was known is asked again. A summary that
is over a day old is shown afresh, so `send_request` answers as often as it is asked.
"""

import shutil

import pytest

from bot.standin.slack import SlackStandIn
from tests.redis_servers import redis_server
from tests.reliability.stored_data import SAVERS, load
from tests.reliability.stored_halfway import CUSTOMERS, HALFWAY, STEPS, halfway_harness

YES, REASON = "Yes, send the request", "Changed my mind"


@pytest.fixture(params=SAVERS)
async def harness(request, tmp_path):
    shop = shutil.copytree(HALFWAY / "shop", tmp_path / "shop")
    with redis_server(modules=request.param == "redis") as server:
        async with SlackStandIn() as slack:
            harness = halfway_harness(slack, shop, server.url)
            load(HALFWAY / f"{request.param}.json", slack, server.url)
            try:
                yield await harness.start()
            finally:
                await harness.stop()


def cards_about(harness, words):
    return [card.visible_text for card in harness.cards() if words in card.visible_text]


async def send_request(chat, customer, answer):
    """Give the reason and confirm, in whichever order they are asked for."""
    for _ in range(4):
        if not cards_about(chat.harness, customer.order):
            await answer(YES if YES in asked(chat) else REASON)


def asked(chat):
    return next([b.label for b in m.buttons] for m in reversed(chat.seen) if m.buttons)


@pytest.mark.parametrize("how", ["typed", "clicked"])
async def test_each_request_is_finished_from_its_step(harness, how):
    for customer in (each for each in CUSTOMERS if each.step != "offer"):
        chat = customer.chat(harness)

        async def answer(label, chat=chat):
            await (
                chat.say("yes" if label == YES else label) if how == "typed" else chat.click(label)
            )

        moves = [(chat.say, customer.order), (chat.say, customer.email)]
        moves += [(answer, "Stone Mug"), (answer, "2")]
        for move, words in moves[STEPS.index(customer.step) :]:
            await move(words)
        assert not cards_about(harness, customer.order), customer.name
        await send_request(chat, customer, answer)

        [card] = cards_about(harness, customer.order)
        assert ("$74.00" if customer.step == "cancel" else "$28.00") in card, customer.name
        if customer.place == "channel":
            assert "$" not in chat.public, customer.name


@pytest.mark.parametrize("how", ["typed", "clicked"])
async def test_an_offered_person_is_fetched(harness, how):
    for customer in (each for each in CUSTOMERS if each.step == "offer"):
        chat = customer.chat(harness)
        await (chat.say("yes") if how == "typed" else chat.click("Talk to a person"))
        assert len(cards_about(harness, chat.user.mention)) == 1, customer.name


async def test_the_product_under_discussion_is_remembered(harness):
    for customer in (each for each in CUSTOMERS if each.step == "offer"):
        assert "$32" in await customer.chat(harness).say("How much is it?"), customer.name
