"""A manager's clicks. Each is checked when it is made, and is one step in the ledger."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from tools.access import OrderAccess
from tools.customer import ToolRunner
from tools.directory import Directory
from tools.ledger.calls import is_for, run_call
from tools.ledger.checks import find_choice
from tools.ledger.ledger import Ledger
from tools.ledger.policy import ShopKnowledge
from tools.ledger.recheck import recheck
from tools.ledger.request import BY_HAND, ClickOutcome, Request, Result, StepKind, WaitingFor
from tools.ledger.review import holds_if_paid, review
from tools.ledger.settlement import Settlement, finished, next_attempt, with_result
from tools.orders.model import Order, OrderSourceError
from tools.payouts.base import OutcomeUnknown, Payout

MAX_NOTE = 2000
CAN_CALL_OFF: tuple[WaitingFor, ...] = ("goods", *BY_HAND)

_Moved = Request | Result
_Move = Callable[[Request, list[Request], datetime], _Moved]
_MoveWithOrder = Callable[[Request, Order, list[Request], datetime], _Moved]


@dataclass(frozen=True)
class _ManagerClick:
    by: str
    request_id: str
    id: str
    states: tuple[WaitingFor, ...]  # in which it means something
    late: bool = False  # it also does for an entry that changed while staff had it to pay

    def step(self, request: Request, kind: StepKind, now: datetime, **facts: str) -> Request:
        return request.after(kind, now, self.by, click=self.id, **facts)

    def spent(self, request: Request) -> Result | None:
        """The result, if this click has been applied before or comes too late."""
        for step in reversed(request.steps):
            if self.id and step.click == self.id:
                return "changed" if step.kind in ("renewed", "lapsed") else "done"
        applies = request.waiting_for in self.states or (self.late and request.with_staff)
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

    async def admit(self, manager: str, id: str, *states: WaitingFor) -> Request | ClickOutcome:
        """The request if this person could act on it in one of those states; otherwise why not."""
        return await self._admit(_ManagerClick(manager, id, "", states))

    async def approve(
        self,
        manager: str,
        id: str,
        version: int,
        amount: int | None = None,
        note: str = "",
        click: str = "",
    ) -> ClickOutcome:
        """Approve the figures of `version`. A lower `amount` needs a note.

        Any part that is in doubt is left out: see `clear_up`.
        """
        made, note = _ManagerClick(manager, id, click, ("manager",)), note.strip()[:MAX_NOTE]
        if (entry := await self._ledger.get(id)) and entry.call:
            return await self._approve_call(made)

        def move(current: Request, order: Order, others: list[Request], now: datetime) -> _Moved:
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

        return await self._against_the_order(made, move, version)

    async def clear_up(
        self, manager: str, id: str, version: int, *, ours: bool, click: str = ""
    ) -> ClickOutcome:
        """Record whether the store's unclear sum is this ledger's refunds or separate ones."""
        made = _ManagerClick(manager, id, click, ("manager",))

        def move(current: Request, order: Order, others: list[Request], now: datetime) -> _Moved:
            if not (unclear := current.store_unclear):
                return "changed"
            clear = replace(current, store_unclear=0, in_doubt=0, version=version + 1)
            if ours:
                return made.step(replace(clear, matched=clear.matched + unclear), "matched", now)
            clear = replace(clear, separate=clear.store_refunded + unclear)
            clear = made.step(clear, "separate", now)
            return review(clear, order, others, now, click) or clear

        return await self._against_the_order(made, move, version)

    async def deny(self, manager: str, id: str, note: str, click: str = "") -> ClickOutcome:
        return await self._close(_ManagerClick(manager, id, click, ("manager",)), note)

    async def call_off(self, manager: str, id: str, note: str, click: str = "") -> ClickOutcome:
        """Deny after all: the goods never came back, or a change or a payout cannot be made."""
        return await self._close(_ManagerClick(manager, id, click, CAN_CALL_OFF), note)

    async def receive(
        self, manager: str, id: str, waived: bool = False, click: str = ""
    ) -> ClickOutcome:
        """The goods are back, or with `waived` need not come back."""
        made = _ManagerClick(manager, id, click, ("goods",))

        def move(current: Request, order: Order, others: list[Request], now: datetime) -> _Moved:
            back = made.step(current, "waived" if waived else "received", now)
            return review(back, order, others, now, click) or self._payable(back, order)

        return await self._against_the_order(made, move)

    async def mark_paid(
        self,
        manager: str,
        id: str,
        click: str = "",
        reference: str = "",
        *,
        anyway: bool = False,
        change: bool = False,
    ) -> ClickOutcome:
        """Staff have carried it out by hand, which they may also do after a failed payout.

        If the order has changed, that is shown first. With `anyway`, the money has gone even so.
        With `change`, they clicked "Mark as done", which says nothing of a later payout.
        """
        made = _ManagerClick(manager, id, click, BY_HAND, late=True)
        if isinstance(request := await self._admit(made), ClickOutcome):
            return request
        # An order that cannot be read must not keep a payment out of the ledger.
        order = None if anyway or request.call else await self._order_of(request)

        def move(current: Request, others: list[Request], now: datetime) -> _Moved:
            if change and current.is_done and current.amount:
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

        return await self._apply(made, request, move)

    async def retry(self, manager: str, id: str, click: str = "") -> ClickOutcome:
        """Try a failed payout again, under a new key once the old one is known not to have paid."""
        made = _ManagerClick(manager, id, click, ("retry",))
        if isinstance(read := await self._read(made), ClickOutcome):
            return read
        request, order = read
        try:
            found = await self._settlement.ask(request, order)
        except OutcomeUnknown:
            return ClickOutcome("unavailable", request)

        def move(current: Request, others: list[Request], now: datetime) -> _Moved:
            if current.attempt != request.attempt:
                return "already"
            if found and found.status != "failed":
                return with_result(made.step(current, "retried", now), found, now)
            fresh = next_attempt(current)
            changed = review(fresh, order, others, now, click)
            return changed or made.step(self._payable(fresh, order), "retried", now)

        return await self._apply(made, request, move)

    async def settle(self, id: str) -> Request:
        """Pay if a payout is due, or follow one up. Safe to call at any time, on any replica."""
        if (request := await self._ledger.get(id)) is None:
            raise KeyError(id)
        if request.call:
            return await run_call(request, self._access, self._ledger, self._runner)
        return await self._settlement.settle(request)

    async def recheck(self, request: Request) -> Request:
        """Read an open entry's order again, or ask whether a payment has come back."""
        return await recheck(request, self._access, self._ledger, self._settlement)

    async def _approve_call(self, made: _ManagerClick) -> ClickOutcome:
        if isinstance(request := await self._admit(made), ClickOutcome):
            return request
        if is_for(request, await self._access.addresses(made.by)):
            return ClickOutcome("own_request", request)

        def move(current: Request, _: list[Request], now: datetime) -> Request:
            approved = replace(current, status="approved", waiting_for="payout", decided_by=made.by)
            return made.step(approved, "approved", now)

        return await self._apply(made, request, move)

    def _payable(self, request: Request, order: Order) -> Request:
        service = self._settlement.service_for(request, order)
        waiting_for: WaitingFor = "payout" if service else "staff_payment"
        if request.changes_order and not (request.is_done or self._settlement.changes(order)):
            waiting_for = "staff_action"
        return replace(request, status="approved", waiting_for=waiting_for, service=service)

    async def _against_the_order(
        self, made: _ManagerClick, move: _MoveWithOrder, version: int | None = None
    ) -> ClickOutcome:
        """With `version`, only if the figures that the manager saw still hold."""
        if isinstance(read := await self._read(made), ClickOutcome):
            return read
        request, order = read
        cause = await self._settlement.cause_to_hold(request, order)

        def checked(current: Request, others: list[Request], now: datetime) -> _Moved:
            if version not in (None, current.version):
                return "changed"
            if version is not None and (changed := review(current, order, others, now, made.id)):
                return changed
            new = move(current, order, others, now)
            # In the same step, so that no card tells staff to pay in between.
            return new if isinstance(new, str) else new.held_for(cause, now)

        return await self._apply(made, request, checked)

    def _is_sold_out(self, request: Request) -> bool:
        listed = (find_choice(self._shop(), new.key) for new in request.new_items if new.key)
        return any(choice is None or choice.in_stock is False for choice in listed)

    async def _close(self, made: _ManagerClick, note: str) -> ClickOutcome:
        if isinstance(request := await self._admit(made), ClickOutcome):
            return request
        note = note.strip()[:MAX_NOTE]

        def move(current: Request, _: list[Request], now: datetime) -> _Moved:
            if current.waiting_for == "staff_payment" and not current.is_held:
                return "already"  # staff may be paying it this minute
            denied = replace(current.closed(), decided_by=made.by, note=note, with_staff=None)
            return made.step(denied, "denied", now, note=note)

        return await self._apply(made, request, move)

    async def _admit(self, made: _ManagerClick) -> Request | ClickOutcome:
        request = await self._ledger.get(made.request_id)
        if request is None:
            return ClickOutcome("unknown")
        own = request.user == made.by
        if not (own and request.practice):
            if not await self._directory.is_manager(made.by):
                return ClickOutcome("not_allowed")
            if own and (request.waiting_for or request.with_staff):
                return ClickOutcome("own_request", request)
        result = made.spent(request)
        return ClickOutcome(result, request) if result else request

    async def _read(self, made: _ManagerClick) -> tuple[Request, Order] | ClickOutcome:
        """`_admit`, with the order as it is this moment."""
        if isinstance(request := await self._admit(made), ClickOutcome):
            return request
        if request.call:  # it has no order, and is never retried
            return ClickOutcome("already", request)
        if (order := await self._order_of(request)) is None:
            return ClickOutcome("unavailable", request)
        if await self._access.placed_by(made.by, order):
            return ClickOutcome("own_request", request)
        return request, order

    async def _order_of(self, request: Request) -> Order | None:
        try:
            return await self._access.reread(request.order)
        except OrderSourceError:
            return None

    async def _apply(self, made: _ManagerClick, request: Request, move: _Move) -> ClickOutcome:
        def decide(requests: list[Request], now: datetime) -> tuple[Request | None, ClickOutcome]:
            current = next(other for other in requests if other.id == request.id)
            others = [other for other in requests if other is not current]
            new = made.spent(current) or move(current, others, now)
            if isinstance(new, str):
                return None, ClickOutcome(new, current)
            added = {step.kind for step in new.steps[len(current.steps) :]}
            changed = added & {"renewed", "lapsed"} and "separate" not in added
            return new, ClickOutcome("changed" if changed else "done", new)

        return await self._ledger.change(request.scope, decide)


def _as_staff_had_it(request: Request) -> Request:
    figures, approval = request.with_staff, request.last("approved")
    if not (figures and approval):
        return request
    requested = sum(line.amount for line in figures.lines) + figures.shipping + figures.adjustment
    requested = requested if figures.refunds_lines else figures.amount
    restored = replace(request, **vars(figures), requested=requested, with_staff=None)
    return replace(restored, status="approved", decided_by=approval.by, note=approval.note)
