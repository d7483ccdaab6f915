"""A manager's clicks. Each is checked when it is made, and is one step in the ledger."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from tools.access import OrderAccess
from tools.customer import ToolRunner
from tools.directory import Directory
from tools.orders.model import Order, OrderSourceError
from tools.payouts.base import OutcomeUnknown, Payout
from tools.refunds.calls import is_for, run_call
from tools.refunds.ledger import Ledger
from tools.refunds.model import BY_HAND, Outcome, Refund, Result, StepKind, WaitingFor
from tools.refunds.policy import ShopKnowledge
from tools.refunds.quotes import find_choice
from tools.refunds.recheck import recheck
from tools.refunds.review import holds_if_paid, review
from tools.refunds.settlement import Settlement, finished, next_attempt, with_result

MAX_NOTE = 2000
CAN_CALL_OFF: tuple[WaitingFor, ...] = ("goods", "staff_action", "retry")

_Move = Callable[[Refund, list[Refund], datetime], Refund | Result]


@dataclass(frozen=True)
class _Click:
    by: str
    refund_id: str
    id: str
    states: tuple[WaitingFor, ...]  # in which it means something
    late: bool = False  # it also does for an entry that changed while staff had it to pay

    def step(self, refund: Refund, kind: StepKind, now: datetime, **facts: str) -> Refund:
        return refund.after(kind, now, self.by, click=self.id, **facts)

    def spent(self, refund: Refund) -> Result | None:
        """The result, if this click has been applied before or comes too late."""
        for step in reversed(refund.steps):
            if self.id and step.click == self.id:
                return "changed" if step.kind in ("renewed", "lapsed") else "done"
        applies = refund.waiting_for in self.states or (self.late and refund.with_staff)
        return None if applies else "already"


class Decisions:
    """`click` identifies one click, so that its redelivery has the same result and no effect."""

    def __init__(
        self,
        access: OrderAccess,
        ledger: Ledger,
        directory: Directory,
        shop: Callable[[], ShopKnowledge],
        payout: Payout | None,
        runner: ToolRunner | None = None,
    ) -> None:
        self._runner = runner
        self._shop = shop
        self._access = access
        self._ledger = ledger
        self._directory = directory
        self._settlement = Settlement(access, ledger, payout)

    async def admit(self, manager: str, id: str, *states: WaitingFor) -> Refund | Outcome:
        """The refund if this person could act on it in one of those states; otherwise why not."""
        return await self._admit(_Click(manager, id, "", states))

    async def approve(
        self,
        manager: str,
        id: str,
        version: int,
        amount: int | None = None,
        note: str = "",
        click: str = "",
    ) -> Outcome:
        """Approve the figures of `version`. A lower `amount` needs a note.

        Any part that is in doubt is left out: see `clear_up`.
        """
        made, note = _Click(manager, id, click, ("manager",)), note.strip()[:MAX_NOTE]
        if (entry := await self._ledger.get(id)) and entry.call:
            return await self._approve_call(made)
        if isinstance(read := await self._read(made), Outcome):
            return read
        refund, order = read

        def move(current: Refund, others: list[Refund], now: datetime) -> Refund | Result:
            if changed := _outdated(current, version, order, others, now, click):
                return changed
            if not current.is_done and self._is_sold_out(current):
                return "out_of_stock"
            most = current.certain
            if current.in_doubt and not most:
                return "in_doubt"
            granted = most if amount is None else amount
            if granted != most and not (0 < granted < most and note):
                return "bad_amount"
            approved = replace(current, amount=granted, decided_by=manager, note=note)
            approved = self._payable(replace(approved, with_staff=None), order)
            if current.send_back and not current.last("received", "waived", "done"):
                approved = replace(approved, waiting_for="goods")
            return made.step(approved, "approved", now, note=note)

        return await self._apply(made, refund, move)

    async def clear_up(
        self, manager: str, id: str, version: int, *, ours: bool, click: str = ""
    ) -> Outcome:
        """Record whether the store's unclear sum is this ledger's refunds or separate ones."""
        made = _Click(manager, id, click, ("manager",))
        if isinstance(read := await self._read(made), Outcome):
            return read
        refund, order = read

        def move(current: Refund, others: list[Refund], now: datetime) -> Refund | Result:
            if changed := _outdated(current, version, order, others, now, click):
                return changed
            if not (unclear := current.store_unclear):
                return "changed"
            clear = replace(current, store_unclear=0, in_doubt=0, version=version + 1)
            if ours:
                return made.step(replace(clear, matched=clear.matched + unclear), "matched", now)
            clear = replace(clear, separate=clear.store_refunded + unclear)
            clear = made.step(clear, "separate", now)
            return review(clear, order, others, now, click) or clear

        return await self._apply(made, refund, move)

    async def deny(self, manager: str, id: str, note: str, click: str = "") -> Outcome:
        return await self._close(_Click(manager, id, click, ("manager",)), note)

    async def call_off(self, manager: str, id: str, note: str, click: str = "") -> Outcome:
        """Deny after all: the goods never came back, or a change or a payout cannot be made."""
        return await self._close(_Click(manager, id, click, CAN_CALL_OFF), note)

    async def receive(
        self, manager: str, id: str, waived: bool = False, click: str = ""
    ) -> Outcome:
        """The goods are back, or with `waived` need not come back."""
        made = _Click(manager, id, click, ("goods",))
        if isinstance(read := await self._read(made), Outcome):
            return read
        refund, order = read

        def move(current: Refund, others: list[Refund], now: datetime) -> Refund:
            back = made.step(current, "waived" if waived else "received", now)
            return review(back, order, others, now, click) or self._payable(back, order)

        return await self._apply(made, refund, move)

    async def mark_paid(
        self,
        manager: str,
        id: str,
        click: str = "",
        reference: str = "",
        *,
        anyway: bool = False,
        change: bool = False,
    ) -> Outcome:
        """Staff have carried it out by hand, which they may also do after a failed payout.

        If the order has changed, that is shown first. With `anyway`, the money has gone even so.
        With `change`, they clicked "Mark as done", which says nothing of a later payout.
        """
        made = _Click(manager, id, click, BY_HAND, late=True)
        if isinstance(refund := await self._admit(made), Outcome):
            return refund
        # An order that cannot be read must not keep a payment out of the ledger.
        order = None if anyway or refund.call else await self._order_of(refund)

        def move(current: Refund, others: list[Refund], now: datetime) -> Refund | Result:
            if change and current.is_done:
                return "already"
            debt = _as_staff_had_it(current)
            if order and not holds_if_paid(debt, order, others):
                if current.with_staff:
                    return "changed"
                return review(next_attempt(debt), order, others, now, click) or "changed"
            if debt.waiting_for == "staff_action" and debt.service:  # which pays the difference
                return replace(made.step(debt, "done", now), waiting_for="payout")
            by_hand = replace(debt, service="", reference=reference)
            return finished(by_hand, now, manager, click=click, reference=reference)

        return await self._apply(made, refund, move)

    async def retry(self, manager: str, id: str, click: str = "") -> Outcome:
        """Try a failed payout again, under a new key once the old one is known not to have paid."""
        made = _Click(manager, id, click, ("retry",))
        if isinstance(read := await self._read(made), Outcome):
            return read
        refund, order = read
        try:
            found = await self._settlement.ask(refund, order)
        except OutcomeUnknown:
            return Outcome("unavailable", refund)

        def move(current: Refund, others: list[Refund], now: datetime) -> Refund | Result:
            if current.attempt != refund.attempt:
                return "already"
            if found and found.status != "failed":
                return with_result(made.step(current, "retried", now), found, now)
            fresh = next_attempt(current)
            changed = review(fresh, order, others, now, click)
            return changed or made.step(self._payable(fresh, order), "retried", now)

        return await self._apply(made, refund, move)

    async def settle(self, id: str) -> Refund:
        """Pay if a payout is due, or follow one up. Safe to call at any time, on any replica."""
        if (refund := await self._ledger.get(id)) is None:
            raise KeyError(id)
        if refund.call:
            return await run_call(refund, self._access, self._ledger, self._runner)
        return await self._settlement.settle(refund)

    async def recheck(self, refund: Refund) -> Refund:
        """Read an open entry's order again, or ask whether a payment has come back."""
        return await recheck(refund, self._access, self._ledger, self._settlement)

    async def _approve_call(self, made: _Click) -> Outcome:
        if isinstance(request := await self._admit(made), Outcome):
            return request
        if is_for(request, await self._access.addresses(made.by)):
            return Outcome("own_request", request)

        def move(current: Refund, _: list[Refund], now: datetime) -> Refund:
            approved = replace(current, status="approved", waiting_for="payout", decided_by=made.by)
            return made.step(approved, "approved", now)

        return await self._apply(made, request, move)

    def _payable(self, refund: Refund, order: Order) -> Refund:
        service = self._settlement.service_for(refund, order)
        waiting_for: WaitingFor = "payout" if service else "staff_payment"
        if refund.changes_order and not (refund.is_done or self._settlement.changes(order)):
            waiting_for = "staff_action"
        return replace(refund, status="approved", waiting_for=waiting_for, service=service)

    def _is_sold_out(self, refund: Refund) -> bool:
        listed = (find_choice(self._shop(), new.key) for new in refund.new_items if new.key)
        return any(choice is None or choice.in_stock is False for choice in listed)

    async def _close(self, made: _Click, note: str) -> Outcome:
        if isinstance(refund := await self._admit(made), Outcome):
            return refund
        note = note.strip()[:MAX_NOTE]

        def move(current: Refund, _: list[Refund], now: datetime) -> Refund:
            denied = replace(current.closed(), decided_by=made.by, note=note, with_staff=None)
            return made.step(denied, "denied", now, note=note)

        return await self._apply(made, refund, move)

    async def _admit(self, made: _Click) -> Refund | Outcome:
        refund = await self._ledger.get(made.refund_id)
        if refund is None:
            return Outcome("unknown")
        own = refund.user == made.by
        if not (own and refund.practice):
            if not await self._directory.is_manager(made.by):
                return Outcome("not_allowed")
            if own and (refund.waiting_for or refund.with_staff):
                return Outcome("own_request", refund)
        result = made.spent(refund)
        return Outcome(result, refund) if result else refund

    async def _read(self, made: _Click) -> tuple[Refund, Order] | Outcome:
        """`_admit`, with the order as it is this moment."""
        if isinstance(refund := await self._admit(made), Outcome):
            return refund
        if refund.call:  # it has no order, and is never retried
            return Outcome("already", refund)
        if (order := await self._order_of(refund)) is None:
            return Outcome("unavailable", refund)
        if await self._access.placed_by(made.by, order):
            return Outcome("own_request", refund)
        return refund, order

    async def _order_of(self, refund: Refund) -> Order | None:
        try:
            return await self._access.reread(refund.order)
        except OrderSourceError:
            return None

    async def _apply(self, made: _Click, refund: Refund, move: _Move) -> Outcome:
        def decide(refunds: list[Refund], now: datetime) -> tuple[Refund | None, Outcome]:
            current = next(other for other in refunds if other.id == refund.id)
            others = [other for other in refunds if other is not current]
            new = made.spent(current) or move(current, others, now)
            if isinstance(new, str):
                return None, Outcome(new, current)
            added = {step.kind for step in new.steps[len(current.steps) :]}
            changed = added & {"renewed", "lapsed"} and "separate" not in added
            return new, Outcome("changed" if changed else "done", new)

        return await self._ledger.change(refund.scope, decide)


def _outdated(
    refund: Refund, version: int, order: Order, others: list[Refund], now: datetime, click: str
) -> Refund | Result | None:
    """None if the figures that the manager saw still hold."""
    return "changed" if refund.version != version else review(refund, order, others, now, click)


def _as_staff_had_it(refund: Refund) -> Refund:
    figures, approval = refund.with_staff, refund.last("approved")
    if not (figures and approval):
        return refund
    requested = sum(line.amount for line in figures.lines) + figures.shipping + figures.adjustment
    requested = requested if figures.refunds_lines else figures.amount
    restored = replace(refund, **vars(figures), requested=requested, with_staff=None)
    return replace(restored, status="approved", decided_by=approval.by, note=approval.note)
