"""Carries out an approved request through a service, at most once, even if a process crashes."""

from dataclasses import replace
from datetime import datetime

import structlog

from tools.access import OrderAccess
from tools.lease import lease
from tools.ledger.durability import on_disk
from tools.ledger.ledger import Ledger
from tools.ledger.request import Request, WaitingFor
from tools.ledger.review import review
from tools.orders.model import Order, OrderSourceError
from tools.payouts.base import Instruction, OutcomeUnknown, Payout, PayoutResult

log = structlog.get_logger()

_DRIVEN = ("payout", "service")


class Settlement:
    def __init__(self, access: OrderAccess, ledger: Ledger, payout: Payout | None) -> None:
        self._access = access
        self._ledger = ledger
        self._payout = payout

    def service_for(self, request: Request, order: Order) -> str:
        """The name of the service that would pay; "" if staff do."""
        payout = self._payout
        if not payout or order.practice or not payout.covers(order):
            return ""
        is_money = request.amount and not request.to_credit
        return payout.name if is_money or payout.holds_orders else ""

    def changes(self, order: Order) -> bool:
        """Whether the service can change this order, so that staff need not."""
        payout = self._payout
        return bool(payout and payout.holds_orders and payout.covers(order) and not order.practice)

    async def settle(self, request: Request) -> Request:
        if request.waiting_for not in _DRIVEN:
            return request
        ledger = self._ledger
        async with lease(ledger.redis, f"{ledger.namespace}:paying:{request.id}") as held:
            if held:
                try:
                    await self._drive(await ledger.get(request.id) or request)
                except (OutcomeUnknown, OrderSourceError) as error:
                    log.warning("payout_put_off", refund=request.id, cause=type(error).__name__)
                await ledger.postpone(request)
        return await ledger.get(request.id) or request

    async def ask(self, request: Request, order: Order) -> PayoutResult | None:
        """What became of the entry's current attempt; None if it never reached the service."""
        if not request.sent:
            return None
        if self._payout is None or self._payout.name != request.service:
            raise OutcomeUnknown(f"{request.service} is no longer connected")
        return await self._payout.find(_instruction(request, order))

    async def cause_to_hold(self, request: Request, order: Order) -> str:
        """Why staff must not give this store credit yet: an export misses the latest refunds."""
        payout = self._payout
        if not (request.to_credit and payout and payout.covers(order)) or order.practice:
            return ""
        try:
            return await payout.unseen_refunds(await self._beside_others(request, order))
        except OutcomeUnknown as error:
            return f"{payout.name} cannot be asked whether it has been refunded. {error}"

    async def _beside_others(self, request: Request, order: Order) -> Instruction:
        others = (r.id for r in await self._ledger.for_order(request.order) if r.stands)
        return replace(_instruction(request, order), others=frozenset(others) - {request.id})

    async def _drive(self, request: Request) -> None:
        if request.waiting_for not in _DRIVEN:
            return
        order = await self._access.reread(request.order)
        connected = self._payout is not None and self._payout.name == request.service
        if order is None or (request.sent and not connected):
            cause = "The order can no longer be found." if order is None else "Not connected."
            if request.sent:
                cause += f" It may have been paid: look in {request.service} first."
            result: PayoutResult | None = PayoutResult("failed", cause=cause)
        else:
            # Idempotency keys last only a day, so an attempt that may have arrived is looked up.
            result = await self.ask(request, order)
            if result is None and request.waiting_for == "payout":
                result = await self._send(request, order)
        if result is not None:
            await self._ledger.update(
                request,
                lambda current, _, now: (
                    with_result(current, result, now)
                    if _same_attempt(current, request)
                    else current
                ),
            )

    async def _send(self, request: Request, order: Order) -> PayoutResult | None:
        service, ledger = self.service_for(request, order), self._ledger

        def prepare(current: Request, others: list[Request], now: datetime) -> Request:
            if not _same_attempt(current, request) or current.waiting_for != "payout":
                return current
            changed = review(current, order, others, now)
            if current.sent and (changed or not service):
                # The change may be this very payment, arriving late, so its amount stays held.
                cause = f"The order changed during the payout: look in {current.service} first."
                return with_result(current, PayoutResult("failed", cause=cause), now)
            if changed:
                return changed
            if not service:
                is_undone = current.changes_order and not current.is_done
                staff: WaitingFor = "staff_action" if is_undone else "staff_payment"
                return replace(current, waiting_for=staff, service="").after("manual", now)
            payment = order.store_id if self.changes(order) else order.payment_id
            return replace(current, sent=True, service=service, payment_id=payment)

        ready = await ledger.update(request, prepare)
        if not (self._payout and ready.waiting_for == "payout" and _same_attempt(ready, request)):
            return None
        if not await on_disk(ledger.redis, f"{ledger.namespace}:paying:synced"):
            raise OutcomeUnknown("the ledger is not on disk")
        return await self._payout.pay(await self._beside_others(ready, order))


def next_attempt(request: Request) -> Request:
    """Only for an entry whose current attempt is known not to have paid."""
    if not request.sent:
        return request
    return replace(request, attempt=request.attempt + 1, sent=False, reference="")


def finished(request: Request, now: datetime, by: str = "", **facts: str) -> Request:
    request = replace(request, status="paid", waiting_for=None)
    if request.changes_order and not request.is_done:
        request = request.after("done", now, by, **facts)
    has_money = request.amount or not request.changes_order
    return request.after("paid", now, by, **facts) if has_money else request


def with_result(request: Request, result: PayoutResult, now: datetime) -> Request:
    reference = result.reference or request.reference
    known = replace(request, reference=reference)
    if result.status == "paid":
        return finished(known, now, reference=reference)
    if result.changed and not request.is_done:
        known = known.after("done", now)
    if result.status == "failed":
        failed = replace(
            known, status="failed", waiting_for="retry", moved=known.moved + result.moved
        )
        return failed.after("failed", now, note=result.cause, reference=reference)
    if request.waiting_for == "service":
        return known
    submitted = replace(known, status="approved", waiting_for="service")
    return submitted.after("submitted", now, reference=reference)


def _same_attempt(current: Request, seen: Request) -> bool:
    return current.waiting_for in _DRIVEN and (current.attempt, current.version) == (
        seen.attempt,
        seen.version,
    )


def _instruction(request: Request, order: Order) -> Instruction:
    return Instruction(
        key=request.payout_key,
        request_id=request.id,
        order=order,
        kind=request.kind,
        lines={line.id: line.quantity for line in request.lines},
        new_items=request.new_items,
        address=request.address,
        charge=request.charge,
        off_debt=max(-request.adjustment, 0),
        to_credit=request.to_credit,
        is_done=request.is_done,
        shipping=min(request.shipping, request.amount),
        amount=request.amount,
        store_refunded=request.store_refunded,
    )
