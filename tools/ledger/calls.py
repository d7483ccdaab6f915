"""Requests of the kind `custom`: a call of one of the shop's own tools, made at most once.

A tool cannot be asked whether it has run. So the ledger says so, on disk, before it does, and a
call that is found in that state goes to staff.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from tools.access import OrderAccess
from tools.customer import ProvedCustomer, ToolResult, ToolRunner
from tools.lease import lease
from tools.ledger.durability import on_disk
from tools.ledger.ledger import Ledger
from tools.ledger.quote import Call
from tools.ledger.request import Request
from tools.orders.model import OrderSourceError
from tools.proof.claims import digest

_CUT_OFF = ToolResult("unknown", "Deskhand stopped while it was running.")
_NOT_PROVED = ToolResult("refused", "The customer's address is no longer proved to be theirs.")


def new_call(
    id: str, customer: ProvedCustomer, call: Call, origin: Mapping[str, str], now: datetime
) -> Request:
    return Request(
        id=id,
        user=customer.slack_user,
        kind="custom",
        call=replace(call, account=digest(customer.email)),
        order="",
        lines=(),
        amount=0,
        requested=0,
        currency="",
        proof=customer.proof,
        origin=dict(origin),
    ).after("requested", now, customer.slack_user)


def is_for(request: Request, addresses: Iterable[str]) -> str:
    """The one of these addresses that the call was requested for; "" if none."""
    account = request.call and request.call.account
    return next((address for address in addresses if digest(address) == account), "")


async def run_call(
    request: Request, access: OrderAccess, ledger: Ledger, runner: ToolRunner | None
) -> Request:
    """Safe to call at any time, on any replica."""
    if runner and request.waiting_for == "payout":
        async with lease(ledger.redis, f"{ledger.namespace}:paying:{request.id}") as held:
            if held:
                with suppress(OrderSourceError):  # it comes before the call, which then waits
                    await _run(await ledger.get(request.id) or request, access, ledger, runner)
                await ledger.postpone(request)
    return await ledger.get(request.id) or request


async def _run(request: Request, access: OrderAccess, ledger: Ledger, runner: ToolRunner) -> None:
    if request.call is None or request.waiting_for != "payout":
        return
    address = is_for(request, await access.addresses(request.user))
    if request.sent:
        result = _CUT_OFF
    elif not (address and (customer := await access.customer(request.user, address))):
        result = _NOT_PROVED
    elif await _claim(request, ledger):
        customer = replace(customer, request_id=request.id)
        result = await runner.run(request.call.tool, request.call.arguments, customer)
    else:
        return

    def record(current: Request, _: list[Request], now: datetime) -> Request:
        is_anothers = result is _NOT_PROVED and current.sent
        return current if is_anothers else _with_result(current, result, now)

    await ledger.update(request, record)


async def _claim(request: Request, ledger: Ledger) -> bool:
    """True for one caller ever, even if two believe that they hold the lease."""

    def decide(entries: list[Request], _: datetime) -> tuple[Request | None, bool]:
        current = next(entry for entry in entries if entry.id == request.id)
        is_due = current.waiting_for == "payout" and not current.sent
        return (replace(current, sent=True) if is_due else None), is_due

    if not await ledger.change(request.scope, decide):
        return False
    if await on_disk(ledger.redis, f"{ledger.namespace}:paying:synced"):
        current = await ledger.get(request.id)
        return current is not None and current.waiting_for == "payout"
    await ledger.update(request, lambda r, _, __: replace(r, sent=r.waiting_for != "payout"))
    return False


def _with_result(request: Request, result: ToolResult, now: datetime) -> Request:
    """A worker that was taken for dead may still bring the news that it is done."""
    if result.status == "done" and request.waiting_for in ("payout", "retry"):
        done = replace(request, status="paid", waiting_for=None)
        return done.after("done", now, note=result.text)
    if request.waiting_for != "payout":
        return request
    failed = replace(request, status="failed", waiting_for="retry", sent=result.status == "unknown")
    return failed.after("failed", now, note=result.text)
