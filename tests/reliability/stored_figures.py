"""Keeps a desk with figures, votes and gaps in a file. Format 2 wrote stored/format-2/figures."""

from bot.standin.slack import SlackStandIn
from bot.storage.format import FORMAT_VERSION
from tests.redis_servers import redis_server
from tests.reliability.stored_data import STORED, dump, shop_files, stored_harness, write


async def _record(shop, saver):
    with redis_server(modules=saver == "redis") as server:
        async with SlackStandIn() as slack:
            harness = await stored_harness(slack, shop, server.url).start()
            for thumb in ("👍", "👎"):
                chat = harness.chat()
                await chat.say("How long does shipping take?")
                await chat.click(thumb)
            await harness.chat(harness.sam).say("Do you offer gift wrapping?")
            await harness.chat(harness.sam).say("I want to talk to a human")
            await harness.stop()
        return dump(harness, server.url)


if __name__ == "__main__":
    files = shop_files([]) | {"docs/shipping.md": "# Shipping\n\nShipping takes 4 days.\n"}
    del files["orders/orders.json"]
    write(STORED / f"format-{FORMAT_VERSION}" / "figures", files, _record)
