"""Any sequence of requests, clicks, faults and changes at the store, on a real Redis."""

import asyncio
import contextlib
import uuid
from collections import Counter
from dataclasses import replace

from hypothesis import Phase, settings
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

from tests.tools.desk import COMB, KINDS, MASK, Bank, Crash, Desk, an_order, details_of
from tools.ledger.amounts import paid_for
from tools.orders.model import Item

FAULTS = ["paid", "timeout", "pending", "failed", "lost", "crash before", "crash after"]
AMOUNTS = [None, None, None, 1, 500, 50_000]
BOUGHT = {"mask": 4, "comb": 1}
LINES = [None, {"mask": 1}, {"mask": 2}, {"comb": 1}, {"mask": 1, "comb": 1}]


class Shop(RuleBasedStateMachine):
    def __init__(self, run, redis):
        super().__init__()
        self.run, self.bank = run, Bank()
        self.desk = Desk(redis, uuid.uuid4().hex, self.bank)
        self.at_store = 0
        self.entries = []
        self.edits = {}  # the changes that the store shows as if the order had always been so

    @initialize(
        extras=st.fixed_dictionaries(
            {k: st.integers(0, 999) for k in ("discount", "tax", "shipping")}
        ),
        fulfilment=st.sampled_from(["delivered", "unshipped", "unknown"]),
        send_back=st.sampled_from(["", "", "Post it."]),
        refund_shipping=st.booleans(),
        store_credit=st.just(True),
    )
    def open_shop(self, extras, fulfilment, **rules):
        self.order = an_order(
            items=[replace(MASK, quantity=4), COMB], fulfilment=fulfilment, **extras
        )
        self.desk.store.put(self.order)
        self.desk.knowledge.returns |= rules
        self.paid_in = self.order.total
        self.goods = sum(line.amount for line in paid_for(self.order)[0].values())
        first = "remove_items" if fulfilment == "unshipped" else "return"
        self.run(self.desk.request({"mask": 1}, first))

    @property
    def unfinished(self):
        return [refund for refund in self.entries if refund.waiting_for]

    @property
    def paid_back(self):
        credit = sum(r.amount for r in self.entries if r.to_credit and r.status == "paid")
        return self.bank.moved + self.at_store + credit

    @rule(lines=st.sampled_from(LINES), kind=st.sampled_from(KINDS), dice=st.randoms())
    def request(self, lines, kind, dice):
        self.run(self.desk.request(lines, kind, **details_of(kind, lines, dice.choice)))

    @precondition(lambda self: self.order.fulfilment == "unshipped" and len(self.entries) > 1)
    @rule()
    def ship(self):
        self.order = replace(self.order, fulfilment="delivered")

    @property
    def edits_to_show(self):
        done = (r for r in self.entries if r.is_done and r.status == "paid")
        kinds = ("remove_items", "change_items")
        return [r for r in done if r.kind in kinds and r.id not in self.edits]

    @precondition(lambda self: self.edits_to_show)
    @rule()
    def show_an_edit(self):
        edit, order = self.edits_to_show[0], self.order
        self.edits[edit.id] = edit
        gone = {line.id: line.quantity for line in edit.lines}
        items = [replace(i, quantity=i.quantity - gone.get(i.id, 0)) for i in order.items]
        items += [
            Item(id=edit.id + n.line, name=n.name, quantity=n.quantity, price=n.price // n.quantity)
            for n in edit.new_items
        ]
        self.paid_in += edit.charge
        self.order = replace(
            order,
            items=tuple(item for item in items if item.quantity),
            total=order.total - edit.amount + edit.charge,
            discount=max(order.discount - edit.discount, 0),
            tax=max(order.tax - edit.tax, 0),
        )

    @precondition(lambda self: self.unfinished)
    @rule(
        pick=st.integers(0, 5),
        fault=st.sampled_from(FAULTS),
        amount=st.sampled_from(AMOUNTS),
    )
    def push_on(self, pick, fault, amount):
        """Every click that moves a refund forward, each twice at once, and then the payout."""
        refund, refunds = self.unfinished[pick % len(self.unfinished)], self.desk.requests
        self.bank.script = [fault]

        async def clicks():
            for click in (
                lambda by: refunds.approve(by, refund.id, refund.version, amount, "Note"),
                lambda by: refunds.receive(by, refund.id),
                lambda by: refunds.retry(by, refund.id),
            ):
                await asyncio.gather(click("maria"), click("mo"))
            now = await self.desk.ledger.get(refund.id)
            if now.waiting_for in ("staff_action", "staff_payment"):
                await asyncio.gather(*(refunds.mark_paid(by, refund.id) for by in ("maria", "mo")))
            with contextlib.suppress(Crash):
                await refunds.settle(refund.id)

        self.run(clicks())

    @precondition(lambda self: self.unfinished)
    @rule(pick=st.integers(0, 5), by_customer=st.booleans())
    def drop(self, pick, by_customer):
        id, refunds = self.unfinished[pick % len(self.unfinished)].id, self.desk.requests
        self.run(refunds.withdraw("jordan", id) if by_customer else refunds.deny("mo", id, "No"))
        self.run(refunds.call_off("mo", id, "No"))

    @precondition(lambda self: "pending" in self.bank.status.values())
    @rule(status=st.sampled_from(["paid", "failed"]))
    def bank_finishes(self, status):
        self.bank.status |= {
            key: status for key, was in self.bank.status.items() if was == "pending"
        }

    @rule(amount=st.sampled_from([0, 900, 3200]) | st.integers(1, 9000))
    def refund_at_the_store(self, amount):
        self.at_store += min(amount, self.paid_in - self.paid_back)

    @invariant()
    def never_more_than_was_paid(self):
        # The store's figure includes what was paid through it, as Shopify's does.
        off_the_total = sum(edit.amount for edit in self.edits.values() if not edit.to_credit)
        refunded = self.at_store + self.bank.moved - off_the_total
        self.desk.store.put(replace(self.order, refunded=refunded))
        self.entries = self.run(self.desk.ledger.for_order("LLM-1001"))
        standing = [refund for refund in self.entries if refund.stands]
        assert self.paid_back <= self.paid_in
        assert sum(refund.amount for refund in standing) <= self.paid_in
        self.check_each_payment_has_its_one_approval()

        # Only goods that the customer keeps, or is sent again, can be asked about twice.
        used = [r for r in standing if r.kind != "adjustment"]
        used = [r for r in used if not (r.kind == "replacement" and r.is_done)]
        left = Counter(BOUGHT)
        left.subtract(line.id for r in used for line in r.lines for _ in range(line.quantity))
        assert min(left[key] for key in BOUGHT) >= 0, "a unit was refunded or swapped twice"
        if not (self.at_store or self.unfinished or any(r.kind == "cancel" for r in standing)):
            self.check_the_rest_is_returnable(standing, left)

    def check_the_rest_is_returnable(self, standing, left):
        rest = self.run(self.desk.requests.returnable("jordan", "LLM-1001"))
        if self.paid_back < self.paid_in:
            assert {line.id: line.quantity for line in rest if line.id in BOUGHT} == +left
        if not any(r.kind in ("exchange", "change_items") for r in standing):
            # What a manager has taken off a refund is not owed later.
            spent = sum(r.requested - r.shipping if r.refunds_lines else r.amount for r in standing)
            # An edited order no longer tells which of its units a lower sum was for.
            is_lowered = self.edits and any(
                r.kind == "adjustment" or r.amount < r.requested for r in standing
            )
            assert is_lowered or sum(line.amount for line in rest) == self.goods - spent

    def check_each_payment_has_its_one_approval(self):
        live = [p for p in self.bank.payments if self.bank.status[p.key] != "failed"]
        assert max(Counter(payment.request_id for payment in live).values(), default=0) <= 1
        for refund in self.entries:
            amounts = [payment.amount for payment in live if payment.request_id == refund.id]
            assert sum(step.kind == "done" for step in refund.steps) <= 1
            if refund.to_credit or not refund.amount:
                assert not amounts
            elif amounts or refund.status == "paid":
                assert refund.stands and refund.is_done == refund.changes_order
                assert amounts == [refund.last("approved").amount]
                assert refund.amount <= refund.requested


def test_no_sequence_refunds_more_than_was_paid(redis_url):
    with asyncio.Runner() as runner:
        redis = Redis.from_url(redis_url, decode_responses=True)
        run_state_machine_as_test(
            lambda: Shop(runner.get_loop().run_until_complete, redis),
            settings=settings(
                max_examples=100,
                stateful_step_count=30,
                phases=[Phase.generate],
                report_multiple_bugs=False,
            ),
        )
        runner.run(redis.aclose())
