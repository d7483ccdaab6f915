import asyncio
from dataclasses import replace

import pytest

from tests.tools.desk import COMB, MASK, an_order, days_ago
from tools.access import NotProved
from tools.ledger.ledger import Ledger
from tools.ledger.quote import Ask
from tools.ledger.request import ClickOutcome, Request


def kinds(refund):
    return [step.kind for step in refund.steps]


async def test_staff_pay_by_hand_and_the_ledger_keeps_each_step(desk, redis, namespace):
    refund = await desk.approved({"comb": 1})
    assert (refund.status, refund.waiting_for) == ("approved", "staff_payment")
    await desk.requests.mark_paid("mo", refund.id, reference="wire 7")
    stored = await Ledger(redis, namespace).get(refund.id)
    assert (stored.status, stored.decided_by, stored.proof) == ("paid", "maria", "profile")
    assert [(step.kind, step.by, step.amount, step.reference) for step in stored.steps] == [
        ("requested", "jordan", 900, ""),
        ("approved", "maria", 900, ""),
        ("paid", "mo", 900, "wire 7"),
    ]
    assert {await redis.ttl(key) for key in await redis.keys(f"{namespace}:ledger:*")} == {-1}


async def test_a_redelivered_request_makes_one_entry(desk):
    def request(user):
        return desk.requests.submit("same", user, "1001", Ask("return"), reason="", origin={})

    first, second = await asyncio.gather(request("jordan"), request("jordan"))
    assert first == second == await request("jordan")
    with pytest.raises(NotProved):
        await request("mallory")


async def test_simultaneous_requests_cannot_hold_the_same_units(desk):
    results = await asyncio.gather(*(desk.request({"mask": 1}) for _ in range(8)))
    assert sum(isinstance(result, Request) for result in results) == 2


async def test_one_of_simultaneous_clicks_wins_and_the_others_learn_who(desk):
    id = (await desk.request()).id
    all_have_read_it = asyncio.Barrier(4)

    async def is_manager(user):
        await all_have_read_it.wait()
        return True

    desk.workspace.is_manager = is_manager
    outcomes = await asyncio.gather(
        desk.requests.approve("maria", id, 1, click="a"),
        desk.requests.approve("mo", id, 1, click="b"),
        desk.requests.deny("mo", id, "No", click="c"),
        desk.requests.deny("maria", id, "No", click="d"),
    )
    assert sorted(outcome.result for outcome in outcomes) == ["already"] * 3 + ["done"]
    assert len({outcome.request.decided_by for outcome in outcomes}) == 1
    assert len((await desk.ledger.get(id)).steps) == 2


async def test_a_redelivered_click_is_done_again_and_does_nothing(desk):
    refund = await desk.approved(click="a")
    assert await desk.requests.approve("maria", refund.id, 1, click="a") == ClickOutcome(
        "done", refund
    )


async def test_only_a_manager_of_the_moment_decides(desk):
    refunds, id = desk.requests, (await desk.request()).id
    desk.workspace.managers.remove("maria")
    for click in (
        refunds.approve("maria", id, 1),
        refunds.deny("maria", id, "No"),
        refunds.call_off("maria", id, "No"),
        refunds.receive("maria", id),
        refunds.mark_paid("maria", id),
        refunds.retry("maria", id),
        refunds.withdraw("maria", id),
        refunds.attach("maria", id, [{"url": "x"}]),
    ):
        assert await click == ClickOutcome("not_allowed")
    assert await refunds.approve("mo", "nothing", 1) == ClickOutcome("unknown")


async def test_nobody_approves_their_own_request(desk):
    await desk.access.prove("maria", "1001", "jordan@example.com")
    id = (await desk.request(user="maria")).id
    assert (await desk.requests.approve("maria", id, 1)).result == "own_request"


async def test_nobody_approves_their_own_order_through_a_second_account(desk):
    id = (await desk.request()).id
    desk.workspace.emails["maria"] = "jordan@example.com"
    assert (await desk.requests.approve("maria", id, 1)).result == "own_request"


@pytest.mark.parametrize(("amount", "note"), [(901, "x"), (0, "x"), (-5, "x"), (500, " ")])
async def test_an_amount_can_only_be_lowered_and_with_a_note(desk, amount, note):
    id = (await desk.request({"comb": 1})).id
    assert (await desk.requests.approve("maria", id, 1, amount, note)).result == "bad_amount"


async def test_a_lower_amount_is_what_is_paid_and_closes_those_items(banked):
    refund = await banked.approved({"comb": 1}, amount=500, note="Used")
    assert (await banked.requests.settle(refund.id)).requested == 900
    assert banked.bank.moved == 500
    assert (await banked.quote()).amount == 6400


async def test_a_denial_frees_the_items_and_shows_on_the_next_card(desk):
    denied = (await desk.requests.deny("maria", (await desk.request()).id, "Opened")).request
    assert (denied.status, denied.note) == ("denied", "Opened")
    again = await desk.request()
    assert (again.amount, [(e.id, e.status) for e in again.earlier]) == (7300, [("r1", "denied")])


async def test_a_changed_order_renews_the_card_and_pays_nothing(banked):
    refunds, id = banked.requests, (await banked.request()).id
    banked.store.change(refunded=1000)
    for click in ("a", "a", "b"):
        outcome = await refunds.approve("maria", id, 1, click=click)
        assert (outcome.result, outcome.request.version, outcome.request.amount) == (
            "changed",
            2,
            6300,
        )
    await refunds.settle(id)
    assert banked.bank.moved == 0
    await refunds.approve("maria", id, 2)
    await refunds.settle(id)
    assert banked.bank.moved == 6300


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"refunded": 900}, "already_refunded"),
        ({"refunded": 7300}, "already_refunded"),
        ({"cancelled": True}, "cancelled"),
        ({"items": (MASK,)}, "no_such_items"),
    ],
)
async def test_a_request_lapses_when_nothing_is_owed_any_more(desk, changes, why):
    id = (await desk.request({"comb": 1})).id
    desk.store.change(**changes)
    outcome = await desk.requests.approve("maria", id, 1)
    assert (outcome.result, outcome.request.status) == ("changed", "denied")
    assert outcome.request.last("lapsed").note == why


async def test_a_cancellation_lapses_once_the_order_ships(desk):
    desk.store.change(fulfilment="unshipped")
    id = (await desk.request(kind="cancel")).id
    desk.store.change(fulfilment="shipped")
    assert (await desk.requests.approve("maria", id, 1)).request.last("lapsed").note == "shipped"


async def test_time_and_our_other_refunds_do_not_lower_the_amount(desk):
    desk.store.put(an_order(discount=101, tax=77))
    waiting = await desk.request({"mask": 1})
    other = await desk.paid({"mask": 1, "comb": 1})
    items = (replace(MASK, refunded_quantity=1), replace(COMB, refunded_quantity=1))
    desk.store.change(refunded=other.amount, items=items, placed_at=days_ago(45))
    assert (await desk.requests.approve("maria", waiting.id, 1)).request.in_doubt
    await desk.requests.clear_up("maria", waiting.id, 2, ours=True)
    outcome = await desk.requests.approve("maria", waiting.id, 3)
    assert (outcome.result, outcome.request.amount + other.amount) == ("done", 7276)


async def test_shipping_is_dropped_when_the_rest_of_the_order_stays_after_all(desk):
    desk.knowledge.returns["refund_shipping"] = True
    desk.store.put(an_order(shipping=500))
    masks, comb = await desk.request({"mask": 2}), await desk.request()
    await desk.requests.withdraw("jordan", masks.id)
    assert (comb.amount, (await desk.requests.approve("mo", comb.id, 1)).request.amount) == (
        1400,
        900,
    )


async def test_nothing_is_approved_while_the_order_cannot_be_read(desk):
    id = (await desk.request()).id
    desk.store.down = True
    outcome = await desk.requests.approve("maria", id, 1)
    assert (outcome.result, outcome.request.status) == ("unavailable", "pending")


async def test_a_request_can_be_withdrawn_only_before_money_is_due(desk):
    pending, approved = await desk.request({"comb": 1}), await desk.approved()
    for _ in range(2):
        assert (await desk.requests.withdraw("jordan", pending.id)).result == "done"
    assert (await desk.requests.approve("maria", pending.id, 1)).result == "already"
    assert (await desk.requests.withdraw("jordan", approved.id)).result == "already"


async def test_a_photo_is_attached_once(desk):
    id = (await desk.request()).id
    for _ in range(2):
        refund = (await desk.requests.attach("jordan", id, [{"url": "a"}])).request
    assert (refund.photos, kinds(refund)) == (({"url": "a"},), ["requested", "photos"])


@pytest.mark.parametrize(("waived", "step"), [(False, "received"), (True, "waived")])
async def test_with_send_back_the_payout_waits_for_the_goods(banked, waived, step):
    banked.knowledge.returns["send_back"] = "Post it to us."
    refund = await banked.approved()
    assert (await banked.requests.settle(refund.id)).waiting_for == "goods"
    assert (await banked.requests.mark_paid("mo", refund.id)).result == "already"
    await banked.requests.receive("mo", refund.id, waived)
    assert kinds(await banked.requests.settle(refund.id)) == ["requested", "approved", step, "paid"]


async def test_a_store_refund_made_while_the_goods_travel_is_not_paid_again(desk):
    desk.knowledge.returns["send_back"] = "Post it to us."
    id = (await desk.approved()).id
    desk.store.change(refunded=1000)
    assert (await desk.requests.receive("mo", id)).result == "changed"
    refund = (await desk.requests.approve("mo", id, 2)).request
    assert (refund.waiting_for, refund.amount) == ("staff_payment", 6300)


async def test_a_return_whose_goods_never_come_can_be_called_off(desk):
    desk.knowledge.returns["send_back"] = "Post it to us."
    id = (await desk.approved()).id
    assert (await desk.requests.deny("mo", id, "Late click")).result == "already"
    assert (await desk.requests.call_off("mo", id, "Never came")).request.status == "denied"


async def test_a_practice_refund_is_self_approved_and_reaches_no_payout_or_figure(banked):
    number = (await banked.access.practice_order("admin")).number
    assert (await banked.access.locate(f"refund {number.lower()}")).numbers == (number,)
    assert (await banked.access.prove("jordan", number)).outcome == "needed"
    refund = await banked.request(user="admin", number=number)
    assert (await banked.requests.approve("admin", refund.id, 1)).result == "done"
    await banked.requests.settle(refund.id)
    assert (await banked.requests.mark_paid("admin", refund.id)).request.status == "paid"
    assert banked.bank.payments == [refund async for refund in banked.ledger.all()] == []
    assert not (await banked.ledger.totals(refund.created_at)).steps
