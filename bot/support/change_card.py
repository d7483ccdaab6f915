"""The parts of a request's card that are about goods and addresses, rather than money."""

from collections.abc import Iterator
from itertools import islice

from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from kb.money import format_money
from tools.actions.registry import ACTIONS
from tools.ledger.quote import Shipment
from tools.ledger.request import Request

_MOST_LINES = 100
_CLAIMS = {
    "lost": "It has not arrived",
    "damaged": "It is damaged",
    "wrong": "It is the wrong item",
}


def change_blocks(request: Request) -> list[Json]:
    """What would change, for a request that is not simply the refund of its lines."""
    if request.address:
        old = request.old_address or "not in the order's record"
        return [
            blocks.plain_section(f"From: {old}"),
            blocks.plain_section(f"To: {request.address}"),
        ]
    lines = [escape(line) for line in _shortened(request, _goods(request))]
    return blocks.mrkdwn_sections("\n".join([*lines, _money(request)]))


def change_warnings(request: Request) -> Iterator[str]:
    if request.status != "pending":
        return
    new, old = request.address, request.old_address
    if new and old and new.country.casefold() != old.country.casefold():
        yield ":warning: *The country differs,* so shipping and tax may too."
    if new and old and old.postcode and not new.postcode:
        yield ":warning: *The new address has no postcode.*"
    if any(new.in_stock is None for new in request.new_items):
        yield ":warning: *Unchecked:* the catalogue does not say whether it is in stock."
    if request.sold_out:
        yield "It is out of stock or recalled, so they were offered the money instead."


def shipment_block(request: Request, shipment: Shipment) -> Json:
    arrived = f", delivered on {shipment.delivered_at}" if shipment.delivered_at else ""
    lines = [
        f"*They say:* {_CLAIMS.get(request.claim or '', 'See their reason')}",
        f"*The order says:* placed on {shipment.placed_at}, "
        f"{shipment.fulfilment.replace('_', ' ')}{arrived}",
    ]
    for parcel in shipment.parcels[:10]:
        day = f"delivered on {parcel.delivered_at}" if parcel.delivered_at else parcel.status
        facts = (f"{parcel.carrier} {parcel.tracking}".strip(), day, parcel.url)
        lines.append(f"• {escape(', '.join(filter(None, facts)))}")
    return blocks.section("\n".join(lines if shipment.parcels else [*lines, "• No tracking"]))


def staff_steps(request: Request) -> list[Json]:
    """Exactly what to do by hand. It is plain text, since a customer typed the address."""
    steps = _shortened(request, ACTIONS[request.kind].staff_steps(request))
    amount, charge = (format_money(n, request.currency) for n in (request.amount, request.charge))
    if request.charge:
        steps.append(f"Invoice the customer for {charge}{_tax(request)}.")
    if request.amount and request.service and request.waiting_for == "staff_action":
        steps.append(f"Refund nothing yourself: {request.service} then pays the {amount}.")
    elif request.amount and request.to_credit:
        steps.append(f"Give them {amount} of store credit.")
    elif request.amount:
        steps.append(f"Refund {amount} to the original payment method.")
    numbered = (f"{number}. {step}" for number, step in enumerate(steps, start=1))
    return blocks.verbatim("\n".join([f"To do for order {request.order}:", *numbered]))


def _shortened(request: Request, lines: Iterator[str]) -> list[str]:
    """Nobody may take the first part of a long list for all of it."""
    shown = list(islice(lines, _MOST_LINES))
    if more := len(list(lines)):
        shown.append(f"…and {more:,} more: see {request.id} in `deskhand requests --json`.")
    return shown


def _tax(request: Request) -> str:
    return ", plus tax" if request.tax else ""


def _goods(request: Request) -> Iterator[str]:
    if not request.new_items:
        for line in request.lines:
            yield f"• {line.quantity} × {line.name}: {format_money(line.amount, request.currency)}"
    for new in request.new_items:
        old = "" if request.kind == "replacement" else f"{request.name_of(new.line)} → "
        yield f"• {old}{new.described}: {format_money(new.price, request.currency)}"


def _money(request: Request) -> str:
    amount, charge, total = (
        format_money(minor, request.currency)
        for minor in (request.requested, request.charge, request.order_total)
    )
    if request.charge:
        return f"*The customer owes: {charge}*{_tax(request)}. Deskhand takes no payment."
    if not request.requested:
        return "*No money moves.*"
    kept = " They keep the goods." if request.kind == "adjustment" else ""
    return f"*Back to the customer: {amount}* of {total} on the order.{kept}"
