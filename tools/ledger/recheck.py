"""Checks open requests again: an unpaid one against its order, and a payment with its service."""

from dataclasses import replace
from datetime import date, datetime

import structlog

from tools.access import OrderAccess
from tools.ledger.ledger import Ledger
from tools.ledger.request import BY_HAND, PEOPLE, Request
from tools.ledger.review import review
from tools.ledger.settlement import Settlement, next_attempt, with_result
from tools.orders.model import Order, OrderSourceError, UnreadableOrder
from tools.payouts.base import OutcomeUnknown

log = structlog.get_logger()


async def recheck(
    request: Request, access: OrderAccess, ledger: Ledger, settlement: Settlement
) -> Request:
    """The entry after another look at its order or its payment. No money moves."""
    try:
        if request.waiting_for in PEOPLE and not request.call:
            request = await _check_debt(request, access, ledger, settlement)
        elif request.may_be_reversed:
            request = await _check_payment(request, access, ledger, settlement)
    except (OutcomeUnknown, OrderSourceError) as error:
        log.warning("recheck_put_off", refund=request.id, cause=type(error).__name__)
        await ledger.watch_again(request, answered=False)
    else:
        await ledger.watch_again(request, answered=True)
    return request


async def _check_debt(
    request: Request, access: OrderAccess, ledger: Ledger, settlement: Settlement
) -> Request:
    try:
        order = await access.reread(request.order)
    except UnreadableOrder as error:
        return await _hold(request, ledger, f"An admin must mend the latest export: {error}")
    if order is None:
        return await _hold(request, ledger, "") if request.is_held else request
    cause = await settlement.cause_to_hold(request, order) if request.waiting_for in BY_HAND else ""
    failed = request.waiting_for == "retry"
    found = await settlement.ask(request, order) if failed else None

    def edit(current: Request, others: list[Request], now: datetime) -> Request:
        if current.steps != request.steps:
            return current
        if found and found.status != "failed":
            return with_result(current, found, now)
        return review(next_attempt(current), order, others, now) or current.held_for(cause, now)

    return await ledger.update(request, edit)


async def _hold(request: Request, ledger: Ledger, cause: str) -> Request:
    return await ledger.update(request, lambda current, _, now: current.held_for(cause, now))


async def _check_payment(
    request: Request, access: OrderAccess, ledger: Ledger, settlement: Settlement
) -> Request:
    order = _as_paid(request) if request.payment_id else await access.reread(request.order)
    found = await settlement.ask(request, order) if order else None
    if found is None or found.status == "paid":
        return request

    def edit(current: Request, _: list[Request], now: datetime) -> Request:
        if current.steps != request.steps:
            return current
        return with_result(replace(current, status="approved").after("reversed", now), found, now)

    return await ledger.update(request, edit)


def _as_paid(request: Request) -> Order:
    """Enough of the order to find its refund, since later exports may leave it out."""
    return Order(
        number=request.order,
        name="",
        email="",
        placed_at=date.min,
        currency=request.currency,
        items=(),
        total=request.order_total,
        payment_id=request.payment_id,
        store_id=request.payment_id,
    )
