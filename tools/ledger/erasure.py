"""What is left of a ledger entry whose customer has asked to be forgotten."""

from dataclasses import replace
from typing import Any

from tools.ledger.request import Request

_CUSTOMERS_STEPS = ("requested", "photos", "withdrawn")
_NOWHERE: dict[str, Any] = dict.fromkeys(("address", "old_address", "shipment", "with_staff"))


def erased(request: Request) -> Request:
    """Their words go at once. Who they are goes when they are no longer owed money or news."""
    if not request.forgotten:
        return request
    request = replace(request, reason="", photos=(), earlier=())
    if request.waiting_for or request.told < len(request.steps):
        return request
    steps = tuple(
        replace(
            step,
            by="" if step.kind in _CUSTOMERS_STEPS else step.by,
            note=step.note if step.kind == "lapsed" else "",
            click="",
        )
        for step in request.steps
    )
    call = request.call and replace(request.call, arguments={}, account="")
    return replace(request, call=call, user="", origin={}, note="", steps=steps, **_NOWHERE)
