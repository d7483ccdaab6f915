"""A manager's clicks. Each is checked when it is made, and is one step in the ledger."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from tools.access import OrderAccess
from tools.directory import Directory
from tools.orders.model import Order, OrderSourceError
from tools.payouts.base import OutcomeUnknown, Payout
from tools.refunds.ledger import Ledger
from tools.refunds.model import Outcome, Refund, Result, StepKind, WaitingFor
from tools.refunds.review import review
from tools.refunds.settlement import Settlement, with_result

MAX_NOTE = 2000

_Move = Callable[[Refund, list[Refund], datetime], Refund | Result]


@dataclass(frozen=True)
class _Click:
    by: str
    refund_id: str
    id: str
    states: tuple[WaitingFor, ...]  # in which it means something

    def step(self, refund: Refund, kind: StepKind, now: datetime, **facts: str) -> Refund:
        return refund.after(kind, now, self.by, click=self.id, **facts)

    def spent(self, refund: Refund) -> Result | None:
        """The result, if this click has been applied before or comes too late."""
        for step in reversed(refund.steps):
            if self.id and step.click == self.id:
                return "changed" if step.kind in ("renewed", "lapsed") else "done"
        return None if refund.waiting_for in self.states else "already"


class Decisions:
    """`click` identifies one click, so that its redelivery has the same result and no effect."""

    def __init__(
        self, access: OrderAccess, ledger: Ledger, directory: Directory, payout: Payout | None
    ) -> None:
        self._access = access
        self._ledger = ledger
        self._directory = directory
        self._settlement = Settlement(access, ledger, payout)

    async def admit(self, manager: str, id: str, state: WaitingFor) -> Refund | Outcome:
        """The refund if this person could act on it in that state; otherwise why not."""
        return await self._admit(_Click(manager, id, "", (state,)))

    async def approve(
        self,
        manager: str,
        id: str,
        version: int,
        amount: int | None = None,
        note: str = "",
        click: str = "",
    ) -> Outcome:
        """Approve the figures of `version`. A lower `amount` needs a note."""
        made, note = _Click(manager, id, click, ("manager",)), note.strip()[:MAX_NOTE]
        if isinstance(read := await self._read(made), Outcome):
            return read
        refund, order = read

        def move(current: Refund, others: list[Refund], now: datetime) -> Refund | Result:
            if current.version != version:
                return "changed"
            granted = current.amount if amount is None else amount
            if not 0 < granted <= current.amount or (granted < current.amount and not note):
                return "bad_amount"
            if changed := review(current, order, others, now, click):
                return changed
            approved = replace(current, amount=granted, decided_by=manager, note=note)
            approved = self._payable(approved, order)
            if current.send_back and not current.last("received", "waived"):
                approved = replace(approved, waiting_for="goods")
            return made.step(approved, "approved", now, note=note)

        return await self._apply(made, refund, move)

    async def deny(self, manager: str, id: str, note: str, click: str = "") -> Outcome:
        return await self._close(_Click(manager, id, click, ("manager",)), note)

    async def call_off(self, manager: str, id: str, note: str, click: str = "") -> Outcome:
        """Deny after all: the goods never came back."""
        return await self._close(_Click(manager, id, click, ("goods",)), note)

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
        self, manager: str, id: str, click: str = "", reference: str = ""
    ) -> Outcome:
        """Staff have paid it by hand, which they may also do after a failed payout."""
        made = _Click(manager, id, click, ("staff_payment", "retry"))
        if isinstance(refund := await self._admit(made), Outcome):
            return refund

        def move(current: Refund, _: list[Refund], now: datetime) -> Refund:
            paid = replace(
                current, status="paid", waiting_for=None, service="", reference=reference
            )
            return made.step(paid, "paid", now, reference=reference)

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
            fresh = replace(current, attempt=current.attempt + 1, sent=False, reference="")
            changed = review(fresh, order, others, now, click)
            return changed or made.step(self._payable(fresh, order), "retried", now)

        return await self._apply(made, refund, move)

    async def settle(self, id: str) -> Refund:
        """Pay if a payout is due, or follow one up. Safe to call at any time, on any replica."""
        if (refund := await self._ledger.get(id)) is None:
            raise KeyError(id)
        return await self._settlement.settle(refund)

    def _payable(self, refund: Refund, order: Order) -> Refund:
        service = self._settlement.service_for(order)
        waiting_for: WaitingFor = "payout" if service else "staff_payment"
        return replace(refund, status="approved", waiting_for=waiting_for, service=service)

    async def _close(self, made: _Click, note: str) -> Outcome:
        if isinstance(refund := await self._admit(made), Outcome):
            return refund
        note = note.strip()[:MAX_NOTE]

        def move(current: Refund, _: list[Refund], now: datetime) -> Refund:
            denied = replace(
                current, status="denied", waiting_for=None, decided_by=made.by, note=note
            )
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
            if own and refund.waiting_for:
                return Outcome("own_request", refund)
        result = made.spent(refund)
        return Outcome(result, refund) if result else refund

    async def _read(self, made: _Click) -> tuple[Refund, Order] | Outcome:
        """`_admit`, with the order as it is this moment."""
        if isinstance(refund := await self._admit(made), Outcome):
            return refund
        try:
            order = await self._access.reread(refund.order)
        except OrderSourceError:
            order = None
        if order is None:
            return Outcome("unavailable", refund)
        if await self._access.placed_by(made.by, order):
            return Outcome("own_request", refund)
        return refund, order

    async def _apply(self, made: _Click, refund: Refund, move: _Move) -> Outcome:
        def decide(refunds: list[Refund], now: datetime) -> tuple[Refund | None, Outcome]:
            current = next(other for other in refunds if other.id == refund.id)
            others = [other for other in refunds if other is not current]
            new = made.spent(current) or move(current, others, now)
            if isinstance(new, str):
                return None, Outcome(new, current)
            changed = new.steps[-1].kind in ("renewed", "lapsed")
            return new, Outcome("changed" if changed else "done", new)

        return await self._ledger.change(refund.order, decide)
