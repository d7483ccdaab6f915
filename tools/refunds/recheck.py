"""A debt is checked until it is paid, and a payment until it is final."""

from dataclasses import replace
from datetime import date, datetime

import structlog

from tools.access import OrderAccess
from tools.orders.model import Order, OrderSourceError, UnreadableOrder
from tools.payouts.base import OutcomeUnknown
from tools.refunds.ledger import Ledger
from tools.refunds.model import BY_HAND, PEOPLE, Refund
from tools.refunds.review import review
from tools.refunds.settlement import Settlement, next_attempt, with_result

log = structlog.get_logger()


async def recheck(
    refund: Refund, access: OrderAccess, ledger: Ledger, settlement: Settlement
) -> Refund:
    """The entry after another look at its order or its payment. No money moves."""
    try:
        if refund.waiting_for in PEOPLE and not refund.call:
            refund = await _check_debt(refund, access, ledger, settlement)
        elif refund.may_be_reversed:
            refund = await _check_payment(refund, access, ledger, settlement)
    except (OutcomeUnknown, OrderSourceError) as error:
        log.warning("recheck_put_off", refund=refund.id, cause=type(error).__name__)
        await ledger.watch_again(refund, answered=False)
    else:
        await ledger.watch_again(refund, answered=True)
    return refund


async def _check_debt(
    refund: Refund, access: OrderAccess, ledger: Ledger, settlement: Settlement
) -> Refund:
    try:
        order = await access.reread(refund.order)
    except UnreadableOrder as error:
        return await _hold(refund, ledger, str(error))
    if refund.is_held:
        refund = await ledger.update(
            refund, lambda r, _, now: r.after("released", now) if r.is_held else r
        )
    if order is None:
        return refund
    failed = refund.waiting_for == "retry"
    found = await settlement.ask(refund, order) if failed else None

    def edit(current: Refund, others: list[Refund], now: datetime) -> Refund:
        if current.steps != refund.steps:
            return current
        if found and found.status != "failed":
            return with_result(current, found, now)
        return review(next_attempt(current), order, others, now) or current

    return await ledger.update(refund, edit)


async def _hold(refund: Refund, ledger: Ledger, cause: str) -> Refund:
    def edit(current: Refund, _: list[Refund], now: datetime) -> Refund:
        with_staff = current.waiting_for in BY_HAND and current.amount and not current.is_held
        return current.after("held", now, note=cause) if with_staff else current

    return await ledger.update(refund, edit)


async def _check_payment(
    refund: Refund, access: OrderAccess, ledger: Ledger, settlement: Settlement
) -> Refund:
    order = _as_paid(refund) if refund.payment_id else await access.reread(refund.order)
    found = await settlement.ask(refund, order) if order else None
    if found is None or found.status == "paid":
        return refund

    def edit(current: Refund, _: list[Refund], now: datetime) -> Refund:
        if current.steps != refund.steps:
            return current
        return with_result(replace(current, status="approved").after("reversed", now), found, now)

    return await ledger.update(refund, edit)


def _as_paid(refund: Refund) -> Order:
    """Enough of the order to find its refund, since later exports may leave it out."""
    return Order(
        number=refund.order,
        name="",
        email="",
        placed_at=date.min,
        currency=refund.currency,
        items=(),
        total=refund.order_total,
        payment_id=refund.payment_id,
        store_id=refund.payment_id,
    )
