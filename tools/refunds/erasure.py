"""What is left of a ledger entry whose customer has asked to be forgotten."""

from dataclasses import replace
from typing import Any

from tools.refunds.model import Refund

_CUSTOMERS_STEPS = ("requested", "photos", "withdrawn")
_NOWHERE: dict[str, Any] = dict.fromkeys(("address", "old_address", "shipment", "with_staff"))


def erased(refund: Refund) -> Refund:
    """Their words go at once. Who they are goes when they are no longer owed money or news."""
    if not refund.forgotten:
        return refund
    refund = replace(refund, reason="", photos=(), earlier=())
    if refund.waiting_for or refund.told < len(refund.steps):
        return refund
    steps = tuple(
        replace(
            step,
            by="" if step.kind in _CUSTOMERS_STEPS else step.by,
            note=step.note if step.kind == "lapsed" else "",
            click="",
        )
        for step in refund.steps
    )
    call = refund.call and replace(refund.call, arguments={}, account="")
    return replace(refund, call=call, user="", origin={}, note="", steps=steps, **_NOWHERE)
