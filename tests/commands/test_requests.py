"""Whatever lists, saves or erases the ledger knows every kind of request."""

import asyncio
import json
import sys

import pytest

from bot.storage.backup import backup, restore
from tests.bot.admin.conftest import Admin
from tests.bot.outfitters import EMAIL, HOME, JACKET, OFFICE, UMBRELLA, orders, write_shop
from tools.actions.registry import ACTIONS
from tools.ledger.ledger import Ledger
from tools.ledger.quote import Ask, Swap

JACKETS = {"rj-s": 1}
CHEAPER = (Swap("rj-s", 1, "SCF"),)
ASKS = (
    Ask("return", JACKETS, to_credit=True),
    Ask("cancel"),
    Ask("exchange", JACKETS, swaps=CHEAPER),
    Ask("change_items", JACKETS, swaps=CHEAPER),
    Ask("remove_items", JACKETS),
    Ask("change_address", form=OFFICE),
    Ask("replacement", JACKETS, "lost"),
    Ask("adjustment", JACKETS, form={"amount": "15"}),
)


@pytest.fixture
async def shop(harness, tmp_path):
    """Each kind waits for a manager, on an order that is named for it."""
    harness.shop, harness.jordan.email = write_shop(tmp_path, "  store_credit: true\n"), EMAIL
    items = [item | {"quantity": 1} for item in (JACKET, UMBRELLA)]
    placed = [
        orders()[ACTIONS[ask.kind].before_shipping] | {"number": f"OF-30{n}", "items": items}
        for n, ask in enumerate(ASKS)
    ]
    (tmp_path / "orders/orders.json").write_text(json.dumps(placed))
    harness.managers.members.add(harness.olu.id)
    await harness.start()
    origin = {"channel": harness.support.id, "thread_ts": "1.0", "language": "en"}
    for n, ask in enumerate(ASKS):
        await harness.desk.requests.submit(
            f"R-{n}", harness.jordan.id, f"OF-30{n}", ask, reason="My secret", origin=origin
        )
    return harness


async def test_pending_order_and_the_home_tab_name_each_kind(shop):
    admin = Admin(shop)
    listings = [await admin.run("pending"), (await admin.home()).visible_text]
    for n, ask in enumerate(ASKS):
        title = f"{ACTIONS[ask.kind].title} request for OF-30{n}"
        assert all(title in each for each in (*listings, await admin.run(f"order OF-30{n}")))
    for words in ("→ Wool Scarf", "400 Harbor Road", "$100.00 as store credit"):
        assert all(words in listing for listing in listings)


async def test_requests_lists_them_all_and_refunds_only_money(shop, environment):
    async def printed(*arguments):
        command = (sys.executable, "-m", "bot", *arguments, "--shop", shop.shop)
        process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        return (await process.communicate())[0].decode()

    listed = json.loads(await printed("requests", "--json"))
    amounts = {each["kind"]: each["amount"] for each in listed}
    sums = ["100.00", "120.00", "40.00", "40.00", "100.00", "0.00", "0.00", "15.00"]
    assert amounts == dict(zip((ask.kind for ask in ASKS), sums, strict=True))
    by_kind = {each["kind"]: each for each in listed}
    swap = by_kind["exchange"]
    assert [swap[k] for k in ("id", "order", "status", "currency")] == [
        "R-2",
        "OF-302",
        "pending",
        "USD",
    ]
    item = {"name": "Rain Jacket (Small)", "sku": "RJ-S", "quantity": 1, "new_sku": "SCF"}
    assert item.items() <= swap["items"][0].items() and swap["address"] is None
    address = OFFICE | {"name": HOME["name"], "region": "", "country": ""}
    assert by_kind["change_address"]["address"] == address
    table = await printed("requests")
    assert all(kind in table for kind in amounts)
    money = {each["kind"] for each in json.loads(await printed("refunds", "--json"))}
    assert amounts.keys() - money == {"change_address", "replacement"}


async def test_a_backup_restores_each_kind_whole(shop, redis, namespace, tmp_path):
    before = [each async for each in shop.desk.ledger.all()]
    await backup(redis, namespace, tmp_path / "backup.json")
    await restore(redis, f"{namespace}-new", tmp_path / "backup.json")
    restored = Ledger(redis, f"{namespace}-new")
    assert [each async for each in restored.all()] == before
    assert len(await restored.open()) == len(ASKS)


async def test_forget_leaves_no_address_or_tracking_once_a_request_is_finished(shop):
    desk, admin = shop.desk, Admin(shop)
    await admin.run(f"forget {shop.jordan.mention}")
    waiting = repr([each async for each in desk.ledger.all()])
    assert "My secret" not in waiting and "Harbor" in waiting, "staff still need the address"
    for n in range(len(ASKS)):
        [request] = await desk.ledger.for_order(f"OF-30{n}")
        for button in (
            "refund:approve",
            "refund:mark_done" if request.changes_order else "refund:mark_paid",
        ):
            await admin.run(f"order OF-30{n}")
            await admin.click(button)
    finished = [each async for each in desk.ledger.all()]
    assert [(each.status, each.shipment) for each in finished] == [("paid", None)] * len(ASKS)
    for kept in (repr(finished), repr(shop.cards())):
        assert not [word for word in ("Harbor", "Elm", shop.jordan.id) if word in kept]
