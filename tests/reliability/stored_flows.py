"""Flows that Deskhand 0.3.0 left open, in stored/format-2/flows.

`python -m tests.reliability.stored_flows` wrote them, with that version's code.
"""

from bot.standin.slack import SlackStandIn
from tests.desk import Chat
from tests.redis_servers import redis_server
from tests.reliability.stored_data import STORED, dump, shop_files, stored_harness, write

FLOWS = STORED / "format-2" / "flows"
OPENINGS = {
    "summary": ["I want to return order ST-3001, jordan@example.com", "Changed my mind"],
    "address": ["I need to change the shipping address on my order", "ST-3002"],
}
_ORDERS = [
    {"number": number, "name": name, "email": f"{name}@example.com", "placed_at": "2025-03-03"}
    | {"status": status, "currency": "USD"}
    | {"items": [{"name": "Copper Kettle", "quantity": 1, "price": "32.00"}]}
    for number, name, status in (
        ("ST-3001", "jordan", "delivered"),
        ("ST-3002", "sam", "processing"),
    )
]


def chats(harness):
    """By name, each in its thread if it has begun."""
    begun = [message.ts for message in harness.slack.history(harness.support)] or [None, None]
    threads = zip(OPENINGS, (harness.jordan, harness.sam), begun, strict=True)
    return {name: Chat(harness, user, harness.support, ts) for name, user, ts in threads}


async def _record(shop, saver):
    with redis_server(modules=saver == "redis") as server:
        async with SlackStandIn() as slack:
            harness = await stored_harness(slack, shop, server.url).start()
            for name, chat in chats(harness).items():
                for words in OPENINGS[name]:
                    await chat.say(words)
            await harness.stop()
        return dump(harness, server.url)


if __name__ == "__main__":
    write(FLOWS, shop_files(_ORDERS), _record)
