"""A flow that Deskhand 0.3.0 left open goes on, with the slots that it did not have."""

import shutil

import pytest

from bot.standin.slack import SlackStandIn
from tests.redis_servers import redis_server
from tests.reliability.stored_data import SAVERS, load, stored_harness
from tests.reliability.stored_flows import FLOWS, chats


@pytest.mark.parametrize("saver", SAVERS)
async def test_a_summary_is_sent_and_an_address_is_changed(saver, tmp_path):
    shop = shutil.copytree(FLOWS / "shop", tmp_path / "shop")
    with redis_server(modules=saver == "redis") as server:
        async with SlackStandIn() as slack:
            harness = stored_harness(slack, shop, server.url)
            load(FLOWS / f"{saver}.json", slack, server.url)
            harness.sam.email = "sam@example.com"
            try:
                await harness.start()
                summary, address = chats(harness).values()
                # A summary that is over a day old is shown afresh.
                if "Total" in await summary.click("Yes, send the request"):
                    await summary.say("yes")
                await address.say("sam@example.com")
                await address.click("Enter the address")
                await address.submit({"line1": "9 Pier Lane", "city": "Hull"})
                await address.say("yes")
                requests = await harness.desk.ledger.open()
            finally:
                await harness.stop()
    assert [(r.kind, r.amount) for r in requests] == [("return", 3200), ("change_address", 0)]
