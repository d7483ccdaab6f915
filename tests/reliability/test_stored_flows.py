"""A flow that Deskhand 0.3.0 left open goes on, with the slots that it did not have."""

import shutil

import pytest

from bot.standin.slack import SlackStandIn
from tests.redis_servers import redis_server
from tests.reliability.stored_data import SAVERS, load, stored_floor
from tests.reliability.stored_flows import FLOWS, chats


@pytest.mark.parametrize("saver", SAVERS)
async def test_a_summary_is_sent_and_an_address_is_changed(saver, tmp_path):
    shop = shutil.copytree(FLOWS / "shop", tmp_path / "shop")
    with redis_server(modules=saver == "redis") as server:
        async with SlackStandIn() as slack:
            floor = stored_floor(slack, shop, server.url)
            load(FLOWS / f"{saver}.json", slack, server.url)
            floor.sam.email = "sam@example.com"
            try:
                await floor.start()
                summary, address = chats(floor).values()
                # A summary that is over a day old is shown afresh.
                if "Total" in await summary.click("Yes, send the request"):
                    await summary.say("yes")
                await address.say("sam@example.com")
                await address.click("Enter the address")
                await address.submit({"line1": "9 Pier Lane", "city": "Hull"})
                await address.say("yes")
                requests = await floor.desk.ledger.open()
            finally:
                await floor.stop()
    assert [(r.kind, r.amount) for r in requests] == [("return", 3200), ("change_address", 0)]
