"""Carrying out an approved request through a service, at most once, whatever dies when."""

from dataclasses import replace
from datetime import datetime

import structlog

from tools.access import OrderAccess
from tools.orders.model import Order, OrderSourceError
from tools.payouts.base import Instruction, OutcomeUnknown, Payout, PayoutResult
from tools.refunds.durability import lease, on_disk
from tools.refunds.ledger import Ledger
from tools.refunds.model import Refund, WaitingFor
from tools.refunds.review import review

log = structlog.get_logger()

_DRIVEN = ("payout", "service")


class Settlement:
    def __init__(self, access: OrderAccess, ledger: Ledger, payout: Payout | None) -> None:
        self._access = access
        self._ledger = ledger
        self._payout = payout

    def service_for(self, refund: Refund, order: Order) -> str:
        """The name of the service that would pay; "" if staff do."""
        payout = self._payout
        if not payout or order.practice or not payout.covers(order):
            return ""
        is_money = refund.amount and not refund.to_credit
        return payout.name if is_money or payout.holds_orders else ""

    def changes(self, order: Order) -> bool:
        """Whether the service can change this order, so that staff need not."""
        payout = self._payout
        return bool(payout and payout.holds_orders and payout.covers(order) and not order.practice)

    async def settle(self, refund: Refund) -> Refund:
        if refund.waiting_for not in _DRIVEN:
            return refund
        ledger = self._ledger
        async with lease(ledger.redis, f"{ledger.namespace}:paying:{refund.id}") as held:
            if held:
                try:
                    await self._drive(await ledger.get(refund.id) or refund)
                except (OutcomeUnknown, OrderSourceError) as error:
                    log.warning("payout_put_off", refund=refund.id, cause=type(error).__name__)
                await ledger.postpone(refund)
        return await ledger.get(refund.id) or refund

    async def ask(self, refund: Refund, order: Order) -> PayoutResult | None:
        """What became of the entry's current attempt; None if it never reached the service."""
        if not refund.sent:
            return None
        if self._payout is None or self._payout.name != refund.service:
            raise OutcomeUnknown(f"{refund.service} is no longer connected")
        return await self._payout.find(_instruction(refund, order))

    async def _drive(self, refund: Refund) -> None:
        if refund.waiting_for not in _DRIVEN:
            return
        order = await self._access.reread(refund.order)
        connected = self._payout is not None and self._payout.name == refund.service
        if order is None or (refund.sent and not connected):
            cause = "The order can no longer be found." if order is None else "Not connected."
            if refund.sent:
                cause += f" It may have been paid: look in {refund.service} first."
            result: PayoutResult | None = PayoutResult("failed", cause=cause)
        else:
            # Idempotency keys last only a day, so an attempt that may have arrived is looked up.
            result = await self.ask(refund, order)
            if result is None and refund.waiting_for == "payout":
                result = await self._send(refund, order)
        if result is not None:
            await self._ledger.update(
                refund,
                lambda current, _, now: (
                    with_result(current, result, now) if _same_attempt(current, refund) else current
                ),
            )

    async def _send(self, refund: Refund, order: Order) -> PayoutResult | None:
        service, ledger = self.service_for(refund, order), self._ledger

        def prepare(current: Refund, others: list[Refund], now: datetime) -> Refund:
            if not _same_attempt(current, refund) or current.waiting_for != "payout":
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

        ready = await ledger.update(refund, prepare)
        if not (self._payout and ready.waiting_for == "payout" and _same_attempt(ready, refund)):
            return None
        if not await on_disk(ledger.redis, f"{ledger.namespace}:paying:synced"):
            raise OutcomeUnknown("the ledger is not on disk")
        others = (r.id for r in await ledger.for_order(ready.order) if r.stands)
        return await self._payout.pay(
            replace(_instruction(ready, order), others=frozenset(others) - {ready.id})
        )


def next_attempt(refund: Refund) -> Refund:
    """Only for an entry whose current attempt is known not to have paid."""
    if not refund.sent:
        return refund
    return replace(refund, attempt=refund.attempt + 1, sent=False, reference="")


def finished(refund: Refund, now: datetime, by: str = "", **facts: str) -> Refund:
    refund = replace(refund, status="paid", waiting_for=None)
    if refund.changes_order and not refund.is_done:
        refund = refund.after("done", now, by, **facts)
    has_money = refund.amount or not refund.changes_order
    return refund.after("paid", now, by, **facts) if has_money else refund


def with_result(refund: Refund, result: PayoutResult, now: datetime) -> Refund:
    reference = result.reference or refund.reference
    known = replace(refund, reference=reference)
    if result.status == "paid":
        return finished(known, now, reference=reference)
    if result.changed and not refund.is_done:
        known = known.after("done", now)
    if result.status == "failed":
        failed = replace(
            known, status="failed", waiting_for="retry", moved=known.moved + result.moved
        )
        return failed.after("failed", now, note=result.cause, reference=reference)
    if refund.waiting_for == "service":
        return known
    submitted = replace(known, status="approved", waiting_for="service")
    return submitted.after("submitted", now, reference=reference)


def _same_attempt(current: Refund, seen: Refund) -> bool:
    return current.waiting_for in _DRIVEN and (current.attempt, current.version) == (
        seen.attempt,
        seen.version,
    )


def _instruction(refund: Refund, order: Order) -> Instruction:
    return Instruction(
        key=refund.payout_key,
        refund_id=refund.id,
        order=order,
        kind=refund.kind,
        lines={line.id: line.quantity for line in refund.lines},
        new_items=refund.new_items,
        address=refund.address,
        charge=refund.charge,
        to_credit=refund.to_credit,
        is_done=refund.is_done,
        shipping=min(refund.shipping, refund.amount),
        amount=refund.amount,
        store_refunded=refund.store_refunded,
    )
