"""A change that is made keeps its hold on the order, whatever becomes of its money."""

import pytest

from kb.catalogue.products import Choice
from tests.tools.desk import an_order
from tools.ledger.quote import Swap

PICK = Choice("PICK", "Hair Pick", "", "PICK", 400, "USD", True)


async def exchanged(desk):
    """The $9 comb for a $4 pick, which staff have sent."""
    desk.knowledge.choices = (PICK,)
    request = await desk.request({"comb": 1}, "exchange", swaps=(Swap("comb", 1, "PICK"),))
    await desk.requests.approve("maria", request.id, 1)
    return (await desk.requests.mark_paid("maria", request.id, change=True)).request


async def with_a_failed_refund(desk):
    desk.bank.script = ["failed"]
    request = await desk.requests.settle((await exchanged(desk)).id)
    assert request.waiting_for == "retry"
    return request


async def test_calling_off_the_difference_does_not_free_the_swapped_item(banked):
    request = await with_a_failed_refund(banked)
    closed = (await banked.requests.call_off("maria", request.id, "Paid in cash")).request
    assert (closed.outward_status, closed.amount) == ("done", 0)
    assert (await banked.quote({"comb": 1})).reason == "already_swapped"


async def test_nor_does_the_stores_own_refund_of_the_difference(banked):
    request = await exchanged(banked)
    banked.store.change(refunded=500)
    assert (await banked.requests.settle(request.id)).outward_status == "done"
    assert (await banked.quote({"comb": 1})).reason == "already_swapped"
    assert not banked.bank.payments


async def test_nor_can_it_be_withdrawn_while_its_difference_waits_again(banked):
    request = await exchanged(banked)
    banked.store.change(refunded=200)
    assert (await banked.requests.settle(request.id)).status == "pending"
    assert (await banked.requests.withdraw("jordan", request.id)).result == "already"


async def test_a_second_mark_as_done_does_not_mark_a_failed_refund_as_paid(banked):
    request = await with_a_failed_refund(banked)
    outcome = await banked.requests.mark_paid("mo", request.id, change=True)
    assert (outcome.result, outcome.request.status) == ("already", "failed")


async def test_shipping_is_not_refunded_while_they_keep_a_swapped_item(desk):
    desk.store.put(an_order(shipping=600))
    desk.knowledge.returns["refund_shipping"] = True
    await exchanged(desk)
    assert (await desk.quote({"mask": 2})).amount == 6400


@pytest.mark.parametrize("counts", [(2,), (2, -1), (1, 0)])
async def test_no_more_is_swapped_than_is_given_back(desk, counts):
    desk.knowledge.choices = (PICK,)
    swaps = tuple(Swap("mask", count, "PICK") for count in counts)
    assert (await desk.quote({"mask": 1}, "exchange", swaps=swaps)).reason == "no_such_items"


async def test_an_order_is_not_called_refunded_while_they_keep_a_swapped_item(desk):
    await desk.paid({"mask": 2})
    await exchanged(desk)
    assert (await desk.quote()).reason == "already_swapped"
