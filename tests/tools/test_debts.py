"""What is owed, once the store's figures move while a refund is open or after it is paid."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from redis.asyncio import Redis

from bot.standin.slack import SlackStandIn
from bot.support.request_card import request_buttons
from kb.money import format_money
from tests.redis_servers import redis_server
from tests.reliability.stored_data import load
from tests.tools.desk import MASK, Bank, Desk, an_order
from tests.tools.test_ledger import age
from tools.ledger.amounts import typed_amount
from tools.ledger.export import as_dict

ONE = {"mask": 1}


def labels(refund):
    return [button["text"]["text"] for row in request_buttons(refund) for button in row["elements"]]


@pytest.mark.parametrize("state", ["manager", "goods", "staff_payment", "retry"])
async def test_an_open_entry_lapses_without_a_click_once_the_order_is_refunded(banked, state):
    banked.knowledge.returns["send_back"] = "Post it." if state == "goods" else ""
    banked.store.change(payment_id="cash" if state == "staff_payment" else "")
    banked.bank.script = ["failed"]
    refund = await (banked.request(ONE) if state == "manager" else banked.paid(ONE))
    assert (await banked.requests.recheck(refund)).waiting_for == state
    banked.store.change(refunded=7300)
    await banked.ledger.watch_now()
    (due,) = await banked.ledger.watched()
    closed = await banked.requests.recheck(due)
    assert (closed.status, as_dict(closed)["owed"]) == ("denied", "0.00")


async def test_mark_as_paid_accepts_an_order_that_shows_just_this_refund(desk):
    refund = await desk.approved(ONE)
    desk.store.change(refunded=3200)
    assert (await desk.requests.mark_paid("mo", refund.id)).request.status == "paid"


@pytest.mark.parametrize(("at_store", "status"), [(7300, "denied"), (500, "pending")])
async def test_mark_as_paid_shows_another_change_first_but_never_loses_a_payment(
    desk, at_store, status
):
    refund = await desk.approved(ONE, amount=3000, note="Used")
    desk.store.change(refunded=at_store)
    for _ in range(2):
        outcome = await desk.requests.mark_paid("mo", refund.id)
        assert (outcome.result, outcome.request.status) == ("changed", status)
    paid = (await desk.requests.mark_paid("mo", refund.id, anyway=True)).request
    assert (paid.status, paid.amount, paid.requested, labels(paid)) == ("paid", 3000, 3200, [])
    totals = await desk.ledger.totals(paid.created_at)
    assert totals.approved == totals.paid == {"USD": 3000}


@pytest.fixture
async def doubted(desk):
    """$32 of a $64 order was paid by hand, the store shows $32, and the rest is asked for."""
    desk.store.put(an_order(items=[MASK]))
    await desk.paid(ONE)
    desk.store.change(refunded=3200)
    return await desk.request()


async def test_nothing_in_doubt_can_be_approved(desk, doubted):
    assert labels(doubted) == ["Same refund", "Separate refund", "Deny"]
    for amount in (None, 3200):
        assert (await desk.requests.approve("mo", doubted.id, 1, amount, "x")).result == "in_doubt"


async def test_a_separate_refund_leaves_nothing_to_pay_now_or_later(desk, doubted):
    outcome = await desk.requests.clear_up("mo", doubted.id, 1, ours=False)
    assert (outcome.result, outcome.request.status) == ("done", "denied")
    assert (await desk.quote()).reason == "already_refunded"


async def test_the_same_refund_is_asked_about_once(desk, doubted):
    await desk.requests.clear_up("mo", doubted.id, 1, ours=True)
    await desk.requests.withdraw("jordan", doubted.id)
    assert (await desk.approved()).amount == 3200


async def test_approve_pays_only_what_is_owed_either_way(desk):
    await desk.paid(ONE)
    desk.store.change(refunded=3200)
    refund = await desk.request()
    assert "Approve $9.00" in labels(refund)
    approved = (await desk.requests.approve("mo", refund.id, 1)).request
    assert approved.amount == 900
    assert await desk.requests.recheck(approved) == approved


async def test_a_doubt_that_arises_after_approval_takes_the_debt_back_from_staff(desk):
    desk.store.put(an_order(items=[MASK]))
    await desk.paid(ONE)
    second = await desk.approved()
    desk.store.change(refunded=3200)
    assert (await desk.requests.recheck(second)).waiting_for == "manager"


async def test_a_payment_is_watched_until_the_service_confirms_it_a_month_later(
    banked, redis, namespace
):
    refund = await age(banked, await banked.paid(), timedelta(days=30))
    watched = []
    for days, banked.bank.down in ((0, False), (2, True), (0, False)):
        await banked.requests.recheck(await age(banked, refund, timedelta(days=days)))
        watched.append(await redis.zcard(f"{namespace}:ledger:watched"))
    assert watched == [1, 1, 0]


async def test_a_refund_that_is_called_off_leaves_the_approved_money(desk):
    desk.knowledge.returns["send_back"] = "Post it."
    refund = await desk.approved()
    await desk.requests.call_off("mo", refund.id, "Never came")
    assert (await desk.ledger.totals(refund.created_at)).approved == {}


async def test_an_unpaid_order_can_be_cancelled_once(desk):
    desk.store.change(paid=False, fulfilment="unshipped")
    refund = await desk.approved(kind="cancel")
    assert (refund.amount, labels(refund)) == (0, ["Mark as cancelled"])
    assert (await desk.quote(kind="cancel")).reason == "already_pending"
    desk.store.change(cancelled=True)
    assert (await desk.requests.mark_paid("mo", refund.id)).result == "done"


@pytest.mark.parametrize(
    ("typed", "minor"),
    [
        *[(text, 6000) for text in ("75%", "75 %", "60", "$60.00", "60,0 usd", "US$ 60")],
        *[(text, 0) for text in ("75 off", "75pct", "€60", "CA$60", "1,200", "-5", "5k", "$75%")],
    ],
)
def test_a_lower_amount_is_what_was_meant_or_nothing(typed, minor):
    assert typed_amount(typed, "USD", 8000) == minor


def test_decimals_that_a_currency_seldom_shows_appear_when_there_are_any():
    shown = [format_money(minor, "COP") for minor in (4_999_990, 5_000_000)]
    assert shown == ["COP49,999.90", "COP50,000"]


async def test_a_ledger_of_format_1_keeps_its_amounts_and_is_watched():
    with redis_server() as server:
        load(Path(__file__).with_name("ledger-format-1.json"), SlackStandIn(), server.url)
        async with Redis.from_url(server.url, decode_responses=True) as redis:
            desk = Desk(redis, "deskhand", Bank())
            pesos = [replace(MASK, price=5_000_000)]
            desk.store.put(an_order(number="CO-7", currency="COP", items=pesos, shipping=800_000))
            entries = [refund async for refund in desk.ledger.all()]
            amounts = [as_dict(refund)["amount"] for refund in entries]
            assert amounts == ["32.00", "9.00", "32.00", "40000.00", "50000.00"]
            assert entries[4].earlier[0].amount == entries[3].steps[-1].amount == 4_000_000
            paid = (await desk.ledger.totals(entries[0].created_at)).paid
            assert paid == {"USD": 3200, "COP": 4_000_000}

            assert [await desk.requests.recheck(refund) for refund in entries[:4]] == entries[:4]
            version = (await desk.requests.recheck(entries[4])).version
            assert (await desk.requests.approve("mo", "r5", version)).request.amount == 5_000_000

            await age(desk, entries[0], entries[0].created_at - await desk.ledger.now())
            await redis.delete("deskhand:ledger:watched")
            await desk.ledger.watch_now()
            assert "r1" in [refund.id for refund in await desk.ledger.watched()]
