import asyncio
from dataclasses import replace

import pytest
from redis.asyncio import Redis

from tests.redis_servers import redis_server
from tests.tools.desk import COMB, MASK, Bank, Crash, Desk
from tools.ledger.durability import on_disk


async def test_only_an_approved_refund_is_paid_and_once(banked):
    refund = await banked.request({"mask": 1})
    await banked.requests.settle(refund.id)
    assert banked.bank.payments == []
    await banked.requests.approve("maria", refund.id, 1)
    for _ in range(2):
        paid = await banked.requests.settle(refund.id)
    (payment,) = banked.bank.payments
    assert (payment.key, payment.lines, payment.amount) == (refund.payout_key, {"mask": 1}, 3200)
    assert (paid.status, paid.service, paid.reference) == ("paid", "Bank", f"ref-{payment.key}")


async def test_replicas_that_settle_at_once_pay_once(banked):
    id = (await banked.approved()).id
    await asyncio.gather(*(banked.requests.settle(id) for _ in range(8)))
    assert banked.bank.moved == 7300


@pytest.mark.parametrize("fault", ["crash before", "crash after", "lost", "timeout"])
async def test_after_a_crash_or_time_out_the_service_is_asked_before_paying(banked, fault):
    banked.bank.script = [fault]
    id = (await banked.approved()).id
    if fault.startswith("crash"):
        with pytest.raises(Crash):
            await banked.requests.settle(id)
    else:
        assert (await banked.requests.settle(id)).status == "approved"
    banked.bank.down = True
    assert (await banked.requests.settle(id)).waiting_for == "payout"
    banked.bank.down = False
    assert (await banked.requests.settle(id)).status == "paid"
    assert banked.bank.moved == 7300


async def test_a_pending_payout_is_not_called_paid_until_it_is(banked):
    banked.bank.script = ["pending"]
    refund = await banked.paid()
    assert (refund.status, refund.waiting_for) == ("approved", "service")
    assert await banked.requests.settle(refund.id) == refund
    banked.bank.status[refund.payout_key] = "paid"
    assert (await banked.requests.settle(refund.id)).status == "paid"


async def test_a_failed_payout_waits_for_a_retry_under_a_new_key(banked):
    banked.bank.script = ["failed"]
    refund = await banked.paid()
    assert (refund.status, refund.steps[-1].note) == ("failed", "The card is closed.")
    assert await banked.requests.settle(refund.id) == refund
    assert (await banked.quote()).reason == "already_pending"
    await banked.requests.retry("mo", refund.id)
    assert (await banked.requests.settle(refund.id)).status == "paid"
    assert (len(banked.bank.status), banked.bank.moved) == (2, 7300)


@pytest.mark.parametrize("moved", [0, 400])
async def test_the_marks_of_a_failed_attempt_are_not_taken_for_a_store_refund(banked, moved):
    banked.bank.script, banked.bank.part_moved = ["failed"], moved
    id = (await banked.paid({"mask": 1, "comb": 1})).id
    items = (replace(MASK, refunded_quantity=1), replace(COMB, refunded_quantity=1))
    banked.store.change(items=items, refunded=moved)
    assert [line.id for line in await banked.requests.returnable("jordan", "1001")] == ["mask"]
    assert (await banked.requests.retry("mo", id)).result == "done"
    paid = await banked.requests.settle(id)
    assert (paid.status, paid.amount) == ("paid", 4100)


async def test_a_retry_pays_nothing_if_the_failed_attempt_went_through_after_all(banked):
    banked.bank.script = ["failed"]
    refund = await banked.paid()
    banked.bank.status[refund.payout_key], banked.bank.down = "paid", True
    assert (await banked.requests.retry("mo", refund.id)).result == "unavailable"
    banked.bank.down = False
    await banked.requests.retry("mo", refund.id)
    assert (await banked.requests.settle(refund.id)).status == "paid"
    assert banked.bank.moved == 7300


async def test_a_store_refund_between_approval_and_payout_stops_the_payout(banked):
    id = (await banked.approved({"comb": 1})).id
    banked.store.change(refunded=900)
    assert (await banked.requests.settle(id)).status == "denied"
    assert banked.bank.payments == []


async def test_a_change_after_an_unanswered_attempt_keeps_the_amount_held(banked):
    banked.bank.script = ["lost"]
    id = (await banked.paid({"comb": 1})).id
    banked.store.change(refunded=900)
    assert (await banked.requests.settle(id)).waiting_for == "retry"
    assert banked.bank.payments == []


async def test_a_cancellation_is_still_paid_after_the_order_was_stopped(banked):
    banked.store.change(fulfilment="unshipped")
    id = (await banked.approved(kind="cancel")).id
    banked.store.change(cancelled=True)
    assert (await banked.requests.settle(id)).status == "paid"


async def test_an_order_that_the_service_did_not_take_is_paid_by_staff(banked):
    banked.store.change(payment_id="cash")
    assert (await banked.paid()).waiting_for == "staff_payment"


@pytest.mark.parametrize(("script", "waiting_for"), [([], "staff_payment"), (["timeout"], "retry")])
async def test_a_disconnected_service_leaves_nothing_in_limbo(banked, desk, script, waiting_for):
    banked.bank.script = list(script)
    refund = await (banked.paid() if script else banked.approved())
    assert (await desk.requests.settle(refund.id)).waiting_for == waiting_for


async def test_a_payout_waits_for_a_broken_source_and_reports_a_vanished_order(banked):
    id = (await banked.approved()).id
    banked.store.down = True
    assert (await banked.requests.settle(id)).waiting_for == "payout"
    banked.store.down, banked.store.orders = False, {}
    assert (await banked.requests.settle(id)).waiting_for == "retry"
    assert (await banked.requests.mark_paid("mo", id)).request.status == "paid"


async def test_the_entry_is_synced_to_disk_before_money_moves(namespace):
    synced = []

    class Watchful(Bank):
        async def pay(self, instruction):
            stats = await redis.info("commandstats")
            synced.append((stats["cmdstat_waitaof"]["calls"], (await desk.ledger.get("r1")).sent))
            return await super().pay(instruction)

    with redis_server() as server:
        async with Redis.from_url(server.url, decode_responses=True) as redis:
            await redis.config_set("appendonly", "no")
            assert await on_disk(redis, "scratch")
            await redis.config_set("appendfsync", "always")
            await redis.config_set("appendonly", "yes")
            await redis.config_resetstat()
            desk = Desk(redis, namespace, Watchful())
            assert (await desk.paid()).status == "paid"
    assert synced == [(1, True)]
