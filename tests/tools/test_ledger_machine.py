"""Any sequence of requests, clicks, faults and store refunds, on a real Redis."""

import asyncio
import contextlib
import uuid
from collections import Counter
from dataclasses import replace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from redis.asyncio import Redis

from tests.tools.desk import COMB, MASK, Bank, Crash, Desk, an_order

FAULTS = ["paid", "timeout", "pending", "failed", "lost", "crash before", "crash after"]
AMOUNTS = [None, None, None, 1, 500, 50_000]
LINES = [None, {"mask": 1}, {"mask": 2}, {"comb": 1}, {"mask": 1, "comb": 1}]


class Shop(RuleBasedStateMachine):
    def __init__(self, run, redis):
        super().__init__()
        self.run, self.bank = run, Bank()
        self.desk = Desk(redis, uuid.uuid4().hex, self.bank)
        self.at_store = 0
        self.entries = []

    @initialize(
        extras=st.fixed_dictionaries(
            {k: st.integers(0, 999) for k in ("discount", "tax", "shipping")}
        ),
        fulfilment=st.sampled_from(["delivered", "unknown"]),
        send_back=st.sampled_from(["", "", "Post it."]),
        refund_shipping=st.booleans(),
    )
    def open_shop(self, extras, fulfilment, **rules):
        self.order = an_order(
            items=[replace(MASK, quantity=4), COMB], fulfilment=fulfilment, **extras
        )
        self.desk.store.put(self.order)
        self.desk.shelf.returns |= rules
        self.request({"mask": 1}, "return")

    @property
    def unfinished(self):
        return [refund for refund in self.entries if refund.waiting_for]

    @rule(lines=st.sampled_from(LINES), kind=st.sampled_from(["return", "return", "cancel"]))
    def request(self, lines, kind):
        self.run(self.desk.request(lines, kind))

    @precondition(lambda self: self.unfinished)
    @rule(
        pick=st.integers(0, 5),
        fault=st.sampled_from(FAULTS),
        amount=st.sampled_from(AMOUNTS),
    )
    def push_on(self, pick, fault, amount):
        """Every click that moves a refund forward, each twice at once, and then the payout."""
        refund, refunds = self.unfinished[pick % len(self.unfinished)], self.desk.refunds
        self.bank.script = [fault]

        async def clicks():
            for click in (
                lambda by: refunds.approve(by, refund.id, refund.version, amount, "Note"),
                lambda by: refunds.receive(by, refund.id),
                lambda by: refunds.retry(by, refund.id),
            ):
                await asyncio.gather(click("maria"), click("mo"))
            with contextlib.suppress(Crash):
                await refunds.settle(refund.id)

        self.run(clicks())

    @precondition(lambda self: self.unfinished)
    @rule(pick=st.integers(0, 5), by_customer=st.booleans())
    def drop(self, pick, by_customer):
        id, refunds = self.unfinished[pick % len(self.unfinished)].id, self.desk.refunds
        self.run(refunds.withdraw("jordan", id) if by_customer else refunds.deny("mo", id, "No"))

    @precondition(lambda self: "pending" in self.bank.status.values())
    @rule(status=st.sampled_from(["paid", "failed"]))
    def bank_finishes(self, status):
        self.bank.status |= {
            key: status for key, was in self.bank.status.items() if was == "pending"
        }

    @rule(amount=st.sampled_from([0, 900, 3200]) | st.integers(1, 9000))
    def refund_at_the_store(self, amount):
        self.at_store += min(amount, self.order.total - self.at_store - self.bank.moved)

    @invariant()
    def never_more_than_was_paid(self):
        # The store's figure includes what was paid through it, as Shopify's does.
        self.desk.store.change(refunded=self.at_store + self.bank.moved)
        self.entries = self.run(self.desk.ledger.for_order("LLM-1001"))
        standing = [refund for refund in self.entries if refund.stands]
        assert self.bank.moved + self.at_store <= self.order.total
        assert sum(refund.amount for refund in standing) <= self.order.total
        for item in self.order.items:
            lines = [line for refund in standing for line in refund.lines if line.id == item.id]
            assert sum(line.quantity for line in lines) <= item.quantity

        self.check_each_payment_has_its_one_approval()

    def check_each_payment_has_its_one_approval(self):
        live = [p for p in self.bank.payments if self.bank.status[p.key] != "failed"]
        assert max(Counter(payment.refund_id for payment in live).values(), default=0) <= 1
        for refund in self.entries:
            amounts = [payment.amount for payment in live if payment.refund_id == refund.id]
            if amounts or refund.status == "paid":
                assert refund.stands
                assert amounts == [refund.last("approved").amount]
                assert refund.amount <= refund.requested


def test_no_sequence_refunds_more_than_was_paid(redis_url):
    with asyncio.Runner() as runner:
        redis = Redis.from_url(redis_url, decode_responses=True)
        run_state_machine_as_test(
            lambda: Shop(runner.run, redis),
            settings=settings(max_examples=100, stateful_step_count=25),
        )
        runner.run(redis.aclose())
