"""Random histories of one order, with real export files, a real Redis and the real Stripe client.

Staff do what the card says, and managers answer truthfully. After each payment that Deskhand makes
or asks for, all that it could have known to be refunded must fit into what the customer paid.
"""

import json
import random
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

import pytest

from tests.standins.stripe import Stripe
from tests.tools.desk import COMB, KINDS, MASK, Desk, an_order, details_of
from tools.actions.registry import ACTIONS
from tools.ledger.request import BY_HAND
from tools.orders.files.json_form import as_json
from tools.orders.files.store import FileOrders
from tools.orders.files.uploads import Uploads
from tools.orders.settings import ServiceSettings
from tools.payouts.stripe import StripePayout

HISTORIES, EVENTS = 60, 30
LINES = [None, {"wrm": 1}, {"wrm": 1}, {"wtc": 1}]  # by SKU


@dataclass(eq=False)
class Payment:
    amount: int
    in_store: bool
    entry: str = ""  # the ledger's, for as long as the ledger has it
    at_stripe: dict | None = None
    exported: bool = False

    @property
    def failed(self):
        return bool(self.at_stripe) and self.at_stripe["status"] == "failed"


class History:
    def __init__(self, seed, desk, stripe, seen, files, folder):
        self.files, self.folder, self.exports = files, folder, []
        self.dice, self.desk, self.stripe, self.seen = random.Random(seed), desk, stripe, seen
        masks = replace(MASK, quantity=self.dice.randint(2, 3))
        extras = {name: self.dice.choice([0, 0, 505]) for name in ("discount", "tax", "shipping")}
        items = self.dice.choice([[masks], [masks, COMB]])
        # Doubts arise only after a payment, so most histories begin with a request of some kind.
        self.first = (*KINDS, "return", "return", None, None, None)[seed % (len(KINDS) + 5)]
        state = "unshipped" if self.first and ACTIONS[self.first].before_shipping else "delivered"
        extras |= {"status": state, "fulfilment": state, "payment_id": f"pi_{seed}"}
        self.order = an_order(items=items, **extras)
        desk.knowledge.returns["store_credit"] = True
        # With room to spare, so that Stripe is not what stops a refund too many.
        stripe.add_payment(self.order.payment_id, 10 * self.order.total)
        stripe.forget_keys()
        self.payments = []

    async def play(self):
        await self.export()
        if self.first:
            await self.ask(self.first, None if self.first == "cancel" else {"wrm": 1})
            for event in [*[self.work] * 3, self.refund_at_the_store, self.export]:
                await event()
        events = {self.request: 4, self.work: 10, self.refund_at_the_store: 1.5, self.export: 3}
        events |= {self.touch: 1, self.fail_late: 0.7, self.lose_the_ledger: 0.4, self.ship: 1}
        for event in self.dice.choices(list(events), list(events.values()), k=EVENTS):
            await event()

    async def save(self, export):
        (self.folder / f"{len(self.exports)}.json").write_text(export)
        self.exports.append(export)
        await self.files.refresh()
        await self.recheck()

    def room_in_store(self):
        return self.order.total - sum(p.amount for p in self.payments if p.in_store)

    async def entries(self):
        return await self.desk.ledger.for_order(self.order.number)

    async def request(self):
        await self.ask(self.dice.choice(["return"] * 3 + [*KINDS]), self.dice.choice(LINES))

    async def ask(self, kind, lines):
        await self.desk.request(lines, kind, **details_of(kind, lines, self.dice.choice))

    async def ship(self):
        self.order = replace(self.order, status="delivered", fulfilment="delivered")
        await self.export()

    async def refund_at_the_store(self):
        amount = self.dice.choice(
            [*(p.amount for p in self.payments), 3200, self.dice.randint(1, 5000)]
        )
        if amount <= self.room_in_store():
            by_card = self.desk.bank and self.stripe.add_refund(self.order.payment_id, amount)
            self.payments.append(Payment(amount, in_store=True, at_stripe=by_card))
            await self.recheck()  # as the desk does every ten minutes

    async def export(self):
        """It goes on listing a refund that has failed since, as WooCommerce does."""
        for payment in self.payments:
            payment.exported = payment.in_store
        refunded = sum(payment.amount for payment in self.payments if payment.exported)
        await self.save(json.dumps([as_json(replace(self.order, refunded=refunded))]))

    async def touch(self):
        """An earlier export turns up again, as the newest file."""
        stale = self.dice.choice(self.exports)
        self.seen["stale exports"] += stale != self.exports[-1]
        await self.save(stale)

    async def fail_late(self):
        for payment in [p for p in self.payments if p.entry and p.at_stripe][-1:]:
            payment.at_stripe["status"] = "failed"
            self.seen["late failures"] += 1
        await self.recheck()
        paid = {refund.reference for refund in await self.entries() if refund.status == "paid"}
        assert not paid & {p.at_stripe["id"] for p in self.payments if p.failed}

    async def lose_the_ledger(self):
        ledger = self.desk.ledger
        for refund in await self.entries():
            await ledger.redis.delete(f"{ledger.namespace}:ledger:entry:{refund.id}")
        for payment in self.payments:
            self.seen["payments lost from the ledger"] += bool(payment.entry)
            payment.entry = ""

    async def recheck(self):
        for refund in await self.entries():
            await self.own_up(await self.desk.requests.recheck(refund))
            self.seen[refund.kind] += refund.status == "paid"

    def paid_by_hand(self, refund):
        return any(p.entry == refund.id and not p.at_stripe for p in self.payments)

    async def own_up(self, refund):
        if refund.with_staff and self.paid_by_hand(refund):
            await self.desk.requests.mark_paid("mo", refund.id, anyway=True)

    async def work(self):
        """The next step for one of the open entries."""
        refunds, unfinished = self.desk.requests, [r for r in await self.entries() if r.waiting_for]
        if not unfinished:
            return await self.request()
        refund = self.dice.choice(unfinished)
        if refund.waiting_for == "manager" and refund.in_doubt and self.dice.random() < 0.7:
            own = sum(p.amount for p in self.payments if p.exported and not p.entry)
            ours = own <= refund.store_refunded
            await refunds.clear_up("mo", refund.id, refund.version, ours=ours)
            self.seen[f"doubts answered {ours}"] += 1
        elif refund.waiting_for == "manager":
            lower = self.dice.choice([None, None, None, refund.certain // 2])
            await refunds.approve("mo", refund.id, refund.version, lower, "Used")
        elif refund.is_held and not self.paid_by_hand(refund):
            self.seen["held"] += 1
            await (self.export() if self.dice.random() < 0.7 else self.call_off(refund))
        elif refund.waiting_for == "retry":
            await refunds.retry("mo", refund.id)
        elif refund.waiting_for == "staff_action" and (refund.service or not refund.amount):
            await refunds.mark_paid("mo", refund.id)
        elif refund.waiting_for in BY_HAND and self.paid_by_hand(refund):
            await self.own_up((await refunds.mark_paid("mo", refund.id)).request)
        elif refund.waiting_for in BY_HAND:
            in_store = self.dice.random() < 0.5 and refund.amount <= self.room_in_store()
            self.pay(Payment(refund.amount, in_store and not refund.to_credit, refund.id))
            self.seen["store credit"] += refund.to_credit
        elif (settled := await refunds.settle(refund.id)).status == "paid" and settled.amount:
            in_store = self.dice.random() < 0.5 and refund.amount <= self.room_in_store()
            made = self.stripe.refunds[-1]
            assert not refund.to_credit and refund.is_done == refund.changes_order
            self.pay(Payment(made["amount"], in_store, refund.id, made))
        return await self.recheck()

    async def call_off(self, refund):
        assert (await self.desk.requests.call_off("mo", refund.id, "Refunded")).result == "done"

    def pay(self, payment):
        self.payments.append(payment)
        self.seen["payments"] += 1
        standing = [p for p in self.payments if not p.failed]
        known = [p for p in standing if p.entry or p.exported or p.at_stripe]
        assert sum(p.amount for p in known) <= self.order.total, self.payments


@pytest.mark.parametrize("service", ["staff", "stripe"])
async def test_no_history_pays_more_than_the_customer_paid(redis, namespace, tmp_path, service):
    seen = Counter()
    async with Stripe() as stripe:
        payout = StripePayout(ServiceSettings(**stripe.settings), timeout=30)
        try:
            for seed in range(HISTORIES):
                (folder := tmp_path / str(seed)).mkdir()
                own, bank = f"{namespace}:{seed}", payout if service == "stripe" else None
                shop = {"timezone": ZoneInfo("UTC"), "currency": "USD"}
                files = FileOrders(folder, tmp_path, uploads=Uploads(redis, own), **shop)
                with closing(files):
                    desk = Desk(redis, own, bank, source=files)
                    await History(seed, desk, stripe, seen, files, folder).play()
        finally:
            await payout.close()
    assert seen["payments"] > HISTORIES and seen["payments lost from the ledger"]
    assert seen["late failures"] if service == "stripe" else seen["doubts answered False"]
    assert bool(seen["held"]) == (service == "stripe")
    assert seen["doubts answered True"] and seen["stale exports"]
    assert [kind for kind in (*KINDS, "store credit") if not seen[kind]] == []
