"""The real ledger pays through the real clients, and the stand-ins count what moved."""

import json
import time
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from tests.orders.forms import form
from tests.tools.desk import Desk
from tools.access import OrderAccess
from tools.ledger.service import RequestService
from tools.payouts.base import Instruction, OutcomeUnknown

MASK = {"mask": 1}


class Shop(Desk):
    def __init__(self, commerce, service, redis, namespace):
        super().__init__(redis, namespace, commerce.payout)
        self.commerce, self.service = commerce, service
        self.access = OrderAccess(commerce.source, self.workspace, redis, namespace)
        self.requests = RequestService(
            self.access,
            self.ledger,
            self.workspace,
            lambda: self.knowledge,
            self.bank,
            ZoneInfo("UTC"),
        )

    @property
    def cents_moved(self):
        paid = self.service.paid()
        return paid * 100 if isinstance(paid, Decimal) else paid

    async def retried(self, refund):
        assert (await self.requests.retry("maria", refund.id)).result == "done"
        return await self.requests.settle(refund.id)

    async def instruction(self, amount=3200):
        order = await self.commerce.source.find("1001")
        return Instruction(
            key="k",
            request_id="r",
            order=order,
            kind="return",
            lines=MASK,
            shipping=0,
            amount=amount,
        )


@pytest.fixture
def connect(shopify, stripe, start, folder, redis, namespace):
    async def connect(name, payments=None, settings=(), **changes):
        if name == "shopify":
            shopify.add_order(form(**changes), payments)
        else:
            stripe.add_payment("pi_1", 7800)
            (folder / "orders.json").write_text(json.dumps([form(payment_id="pi_1") | changes]))
        service = shopify if name == "shopify" else stripe
        return Shop(await start(**service.settings | dict(settings)), service, redis, namespace)

    return connect


@pytest.fixture(params=["shopify", "stripe"])
async def shop(request, connect):
    return await connect(request.param)


async def test_an_order_is_refunded_in_parts_up_to_what_was_paid(shop):
    refunds = [await shop.paid(lines) for lines in (MASK, {"comb": 1}, MASK)]
    assert [refund.status for refund in refunds] == ["paid"] * 3
    assert len({refund.reference for refund in refunds}) == 3
    assert shop.cents_moved == sum(refund.amount for refund in refunds) >= 7300
    assert (await shop.request(MASK)).reason == "already_refunded"
    assert all(check.ok for check in await shop.commerce.check())


@pytest.mark.parametrize("fault", ["cut", "error", "throttle"])
async def test_an_unknown_outcome_pays_once_even_after_the_key_is_forgotten(shop, fault):
    shop.service.script = [fault]
    refund = await shop.paid(MASK)
    shop.service.forget_keys()
    assert ((await shop.requests.settle(refund.id)).status, shop.cents_moved) == ("paid", 3200)


async def test_a_payer_that_stalls_past_its_lease_sends_nothing(shop, monkeypatch):
    pay = shop.bank.pay

    async def stall_then_pay(instruction):
        time.sleep(1.1)  # the whole process, as under SIGSTOP
        return await pay(instruction)

    with monkeypatch.context() as patch:
        patch.setattr("tools.lease.LEASE_SECONDS", 1)
        patch.setattr(shop.bank, "pay", stall_then_pay)
        refund = await shop.paid(MASK)
    assert (refund.waiting_for, shop.cents_moved) == ("payout", 0)
    assert ((await shop.requests.settle(refund.id)).status, shop.cents_moved) == ("paid", 3200)


async def test_a_time_out_is_no_failure_and_is_looked_up(shop, start):
    instruction, shop.service.script = await shop.instruction(), ["timeout"]
    impatient = (await start(timeout=1, **shop.service.settings)).payout
    while shop.service.script:  # on a busy machine, a step before the refund may time out first
        with pytest.raises(OutcomeUnknown):
            await impatient.pay(instruction)
    shop.service.forget_keys()
    assert ((await shop.bank.pay(instruction)).status, shop.cents_moved) == ("paid", 3200)


async def test_a_service_that_is_down_is_not_taken_to_have_no_refund(shop):
    instruction = await shop.instruction()
    assert await shop.bank.find(instruction) is None
    shop.service.down = True
    with pytest.raises(OutcomeUnknown):
        await shop.bank.find(instruction)


@pytest.mark.parametrize(("succeeds", "end"), [(True, ("paid", 3200)), (False, ("failed", 0))])
async def test_a_pending_refund_is_not_paid_until_the_service_says_so(shop, succeeds, end):
    shop.service.script = ["pending"]
    refund = await shop.requests.settle((await shop.paid(MASK)).id)
    assert (refund.status, refund.waiting_for) == ("approved", "service")
    shop.service.settle(succeeds)
    assert ((await shop.requests.settle(refund.id)).status, shop.cents_moved) == end


async def test_a_failed_refund_gives_its_cause_and_can_be_retried(shop):
    shop.service.script = ["fail"]
    refund = await shop.paid(MASK)
    assert (refund.status, shop.cents_moved) == ("failed", 0)
    assert "card" in refund.steps[-1].note.lower()
    assert ((await shop.retried(refund)).status, shop.cents_moved) == ("paid", 3200)


async def test_more_than_the_payment_is_a_failure(shop):
    result = await shop.bank.pay(await shop.instruction(amount=7801))
    assert (result.status, shop.cents_moved) == ("failed", 0)


@pytest.mark.parametrize("script", [[], ["error"], ["cut"]])
async def test_shopify_cancels_the_order_and_refunds_all_of_it_once(connect, shopify, script):
    shop, shopify.script = await connect("shopify", status="unshipped"), script
    refund = await shop.approved(kind="cancel")
    await shop.requests.settle(refund.id)
    assert ((await shop.requests.settle(refund.id)).status, shop.cents_moved) == ("paid", 7800)
    assert shopify.orders["#1001"].cancelled_at


async def test_an_order_that_shopify_cannot_cancel_is_not_refunded(connect):
    shop = await connect("shopify", status="shipped")
    instruction = Instruction(**vars(await shop.instruction(7800)) | {"kind": "cancel"})
    result = await shop.bank.pay(instruction)
    assert (result.status, shop.cents_moved) == ("failed", 0)
    assert "did not cancel" in result.cause


async def test_a_split_payment_that_half_fails_is_topped_up_not_paid_again(connect, shopify):
    shop = await connect("shopify", {"shopify_payments": "68.00", "gift_card": "10.00"})
    instruction, shopify.script = await shop.instruction(), ["fail"]
    assert "$10.00 of it was paid" in (await shop.bank.pay(instruction)).cause
    again = await shop.bank.pay(Instruction(**vars(instruction) | {"key": "k2"}))
    assert (again.status, shop.cents_moved) == ("paid", 3200)


@pytest.mark.parametrize("method", ["Bank Deposit", "Zelle", "Vorkasse", "Other"])
async def test_a_payment_made_outside_shopify_is_never_called_refunded(connect, method):
    refund = await (await connect("shopify", {method: "78.00"})).paid(MASK)
    assert refund.status == "failed" and "by hand" in refund.steps[-1].note


@pytest.mark.parametrize(
    ("status", "gateway"), [("authorized", "shopify_payments"), ("unpaid", "Cash on Delivery")]
)
async def test_shopify_cancels_an_order_that_is_not_paid_yet(connect, shopify, status, gateway):
    shop = await connect("shopify", {gateway: "78.00"}, status=status)
    refund = await shop.requests.settle((await shop.approved(kind="cancel")).id)
    assert (refund.status, refund.amount, shop.cents_moved) == ("paid", 0, 0)
    assert shopify.orders["#1001"].cancelled_at


async def test_a_payment_captured_after_the_approval_is_refunded_too(connect, shopify):
    shop = await connect("shopify", status="authorized")
    id = (await shop.approved(kind="cancel")).id
    shopify.orders["#1001"].capture()
    assert (await shop.requests.settle(id)).amount == 7800
    await shop.requests.approve("maria", id, 2)
    assert ((await shop.requests.settle(id)).status, shop.cents_moved) == ("paid", 7800)


async def test_stripe_leaves_an_unpaid_order_for_staff_to_cancel(connect):
    shop = await connect("stripe", status="unpaid")
    assert (await shop.approved(kind="cancel")).waiting_for == "staff_payment"


async def test_a_refund_that_fails_after_succeeding_is_owed_again(shop):
    refund = await shop.paid(MASK)
    assert await shop.requests.recheck(refund) == refund
    shop.service.reverse()
    refund = await shop.requests.recheck(refund)
    assert (refund.status, refund.waiting_for, shop.cents_moved) == ("failed", "retry", 0)
    assert (await shop.ledger.totals(refund.created_at)).paid == {}
    assert await shop.requests.recheck(refund) == refund
    assert ((await shop.retried(refund)).status, shop.cents_moved) == ("paid", 3200)


async def test_a_late_failure_is_noticed_when_no_export_has_the_order_any_more(connect, folder):
    shop = await connect("stripe")
    refund = await shop.paid(MASK)
    (folder / "orders.json").write_text("[]")
    shop.service.reverse()
    assert (await shop.requests.recheck(refund)).status == "failed"


async def test_an_export_that_lists_a_failed_refund_does_not_close_the_debt(connect, folder):
    shop = await connect("stripe")
    refund = await shop.paid()
    (folder / "orders.json").write_text(json.dumps([form(payment_id="pi_1", refunded="73.00")]))
    shop.service.reverse()
    refund = await shop.requests.recheck(await shop.requests.recheck(refund))
    await shop.requests.clear_up("maria", refund.id, refund.version, ours=True)
    await shop.requests.approve("maria", refund.id, refund.version + 1)
    assert ((await shop.requests.settle(refund.id)).status, shop.cents_moved) == ("paid", 7300)


async def test_an_item_is_not_paid_again_after_the_ledger_is_lost(shop, redis, namespace):
    await shop.paid({"comb": 1})
    await redis.delete(*await redis.keys(f"{namespace}:ledger:*"))
    if shop.bank.name == "Shopify":
        assert (await shop.request({"comb": 1})).reason == "already_refunded"
    else:
        refund = await shop.retried(await shop.paid({"comb": 1}))
        assert "ledger lacks ($9.00 as re_1)" in refund.steps[-1].note
        assert (await shop.requests.call_off("mo", refund.id, "Paid")).request.status == "denied"
    assert shop.cents_moved == 900


async def test_a_restored_entry_finds_the_later_attempt_that_paid_it(connect):
    shop = await connect("stripe")
    shop.service.script = ["fail"]
    backup = await shop.paid(MASK)
    await shop.retried(backup)
    await shop.ledger.update(backup, lambda *_: backup)
    assert ((await shop.requests.recheck(backup)).status, shop.cents_moved) == ("paid", 3200)


async def test_our_refund_in_the_export_does_not_vouch_for_one_made_in_stripe(connect, folder):
    shop = await connect("stripe")
    await shop.paid(MASK)
    (folder / "orders.json").write_text(json.dumps([form(payment_id="pi_1", refunded="32.00")]))
    shop.service.add_refund("pi_1", 900)
    assert ((await shop.paid({"comb": 1})).status, shop.cents_moved) == ("failed", 4100)


async def test_a_missing_scope_is_a_failure_that_names_it(connect, shopify):
    shopify.scopes = {"read_orders"}
    refund = await (await connect("shopify")).paid(MASK)
    assert refund.status == "failed" and "write_orders" in refund.steps[-1].note


@pytest.mark.parametrize(
    ("currency", "sent"),
    [("JPY", 3200), ("ISK", 320000), ("KWD", 3200), ("HUF", 3200), ("MGA", 32)],
)
async def test_stripe_gets_amounts_in_its_own_units(connect, stripe, currency, sent):
    shop = await connect("stripe", currency=currency, payment_id="ch_1")
    stripe.add_payment("ch_1", 10**7, currency.lower())
    await shop.bank.pay(await shop.instruction())
    assert stripe.paid("ch_1") == sent


@pytest.mark.parametrize("currency", ["MGA", "KWD"])
async def test_an_amount_that_stripe_cannot_count_is_not_rounded(connect, stripe, currency):
    shop = await connect("stripe", currency=currency, payment_id="ch_1")
    stripe.add_payment("ch_1", 10**7, currency.lower())
    assert ((await shop.bank.pay(await shop.instruction(3333))).status, stripe.paid()) == (
        "failed",
        0,
    )


@pytest.mark.parametrize("service", ["shopify", "stripe"])
@pytest.mark.parametrize("currency", ["COP", "HUF", "IDR", "ALL"])
async def test_decimals_that_are_seldom_shown_are_paid_exactly(connect, stripe, service, currency):
    items = [{"name": "Mask", "sku": "mask", "quantity": 1, "price": "49999.90"}]
    shop = await connect(service, currency=currency, items=items)
    stripe.add_payment("pi_1", 10**7, currency.lower())
    assert ((await shop.paid(MASK)).status, shop.cents_moved) == ("paid", 4_999_990)


async def test_stripe_does_not_repeat_a_refund_that_the_export_has_missed(connect, stripe):
    shop = await connect("stripe")
    stripe.add_refund("pi_1", 3200)
    refund = await shop.paid(MASK)
    assert (refund.status, shop.cents_moved) == ("failed", 3200)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"currency": "EUR"}, "payment is in USD"),
        ({"payment_id": "pi_gone"}, "No such payment"),
        ({"settings": {"stripe_api_key": "sk_test_oops"}}, "STRIPE_API_KEY"),
    ],
)
async def test_what_stripe_cannot_refund_fails_with_its_cause(connect, changes, cause):
    shop = await connect("stripe", **changes)
    note = (await shop.paid(MASK)).steps[-1].note
    assert (cause in note, "oops" in note, shop.cents_moved) == (True, False, 0)


async def test_an_order_not_paid_through_stripe_is_left_to_staff(connect):
    refund = await (await connect("stripe", payment_id="rZcE2A8z")).paid(MASK)
    assert refund.waiting_for == "staff_payment"


async def approved_credit(shop, kind="return"):
    shop.knowledge.returns["store_credit"] = True
    credit = await shop.request({"mask": 2}, kind, to_credit=True)
    return (await shop.requests.approve("maria", credit.id, credit.version)).request


@pytest.mark.parametrize(
    ("kind", "status", "end"),
    [("return", "delivered", "approved"), ("remove_items", "unshipped", "denied")],
)
async def test_store_credit_waits_for_an_export_that_shows_stripes_refund(
    connect, stripe, folder, kind, status, end
):
    shop = await connect("stripe", status=status)
    stripe.add_refund("pi_1", 3200)
    credit = await approved_credit(shop, kind)
    assert credit.is_held and "$32.00 as re_" in credit.steps[-1].note
    assert await shop.requests.recheck(credit) == credit
    fresh = form(payment_id="pi_1", status=status, refunded="32.00")
    (folder / "orders.json").write_text(json.dumps([fresh]))
    credit = await shop.requests.recheck(credit)
    credit = (await shop.requests.approve("maria", credit.id, credit.version)).request
    assert (credit.status, credit.amount, credit.is_held) == (end, 3200, False)


async def test_store_credit_is_held_when_stripe_refunds_after_the_approval(connect, stripe):
    credit = await approved_credit(shop := await connect("stripe"))
    assert (await shop.requests.call_off("maria", credit.id, "No")).result == "already"
    made = stripe.add_refund("pi_1", 6400)
    assert (credit := await shop.requests.recheck(credit)).is_held
    made["status"] = "failed"
    assert not (credit := await shop.requests.recheck(credit)).is_held
    stripe.add_refund("pi_1", 6400, metadata={"deskhand_key": "k", "deskhand_refund": "lost"})
    assert "the ledger lacks" in (await shop.requests.recheck(credit)).steps[-1].note
    assert (await shop.requests.call_off("maria", credit.id, "Paid")).request.status == "denied"


async def test_store_credit_is_held_while_stripe_cannot_be_asked(connect):
    credit = await approved_credit(await connect("stripe", settings={"stripe_api_key": "sk_no"}))
    assert credit.is_held and "STRIPE_API_KEY" in credit.steps[-1].note
