"""Conversations that Deskhand 0.2.0 left halfway, in stored/format-1/halfway.

`python -m tests.reliability.stored_halfway` wrote them, with that version's code. Each has a
customer and an order of its own: one Copper Kettle at $32 and three Stone Mugs at $14.
"""

from bot.standin.slack import SlackStandIn
from tests.desk import Chat
from tests.redis_servers import redis_server
from tests.reliability.stored_data import STORED, dump, shop_files, stored_harness, write

HALFWAY = STORED / "format-1" / "halfway"
STEPS = ("order", "proof", "items", "quantity", "confirm", "reason", "cancel", "offer")
PLACES = ("channel", "direct")
CASES = [(step, place) for step in STEPS for place in PLACES]

_DOCUMENTS = {
    "docs/shipping.md": "# Shipping\n\nShipping takes 3 to 5 business days and costs $6.\n",
    "docs/products/kettle.md": "# Copper Kettle\n\nA kettle for slow pouring.\n\n- Price: $32\n\n"
    "## Hobs\n\nIt works on gas and induction hobs.\n",
}


class Customer:
    def __init__(self, step, place):
        self.step, self.place = step, place
        self.name = f"{step.title()} {place.title()}"
        self.id = f"U0{step}{place}".upper()
        self.email = f"{step}.{place}@example.com"
        self.order = f"ST-{2001 + CASES.index((step, place))}"

    def chat(self, harness):
        """Their conversation, in its thread if it has begun."""
        user = harness.slack.users[self.id]
        channel = harness.support if self.place == "channel" else harness.slack.dm(user)
        begun = (message.ts for message in harness.slack.history(channel) if message.user is user)
        return Chat(harness, user, channel, next(begun, None))


CUSTOMERS = [Customer(*case) for case in CASES]


def halfway_harness(slack, shop, redis_url):
    harness = stored_harness(slack, shop, redis_url)
    for customer in CUSTOMERS:
        harness.support.members.add(slack.add_user(customer.name, id=customer.id).id)
    return harness


async def _go_halfway(chat, customer):
    if customer.step == "offer":
        await chat.say("How long does shipping take?")
        await chat.say("How much is the Copper Kettle?")
        await chat.say("Do you offer gift wrapping?")
    elif customer.step == "cancel":
        await chat.say(f"Please cancel order {customer.order}, {customer.email}")
    else:
        moves = [
            (chat.say, "I want to return something"),
            (chat.say, customer.order),
            (chat.say, customer.email),
            (chat.click, "Stone Mug"),
            (chat.click, "2"),
            (chat.say, "yes"),
        ]
        for move, words in moves[: STEPS.index(customer.step) + 1]:
            await move(words)


async def _record(shop, saver):
    with redis_server(modules=saver == "redis") as server:
        async with SlackStandIn() as slack:
            harness = await halfway_harness(slack, shop, server.url).start()
            for customer in CUSTOMERS:
                await _go_halfway(customer.chat(harness), customer)
            await harness.stop()
        return dump(harness, server.url)


def _order(customer):
    return {
        "number": customer.order,
        "name": customer.name,
        "email": customer.email,
        "placed_at": "2025-03-03",
        "status": "processing" if customer.step == "cancel" else "delivered",
        "currency": "USD",
        "items": [
            {"name": "Copper Kettle", "quantity": 1, "price": "32.00"},
            {"name": "Stone Mug", "quantity": 3, "price": "14.00"},
        ],
    }


if __name__ == "__main__":
    write(HALFWAY, shop_files([_order(customer) for customer in CUSTOMERS]) | _DOCUMENTS, _record)
