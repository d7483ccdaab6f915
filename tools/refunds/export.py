"""The ledger for finance: a CSV file, and the same facts as JSON."""

import csv
import io
import re
from collections import Counter
from collections.abc import AsyncIterable, Iterator
from dataclasses import asdict
from datetime import UTC, tzinfo
from typing import Any, TextIO

from kb.money import from_minor
from tools.refunds.amounts import part_of
from tools.refunds.model import NewItem, Refund, StepKind
from tools.text import one_line

COLUMNS = (
    "id",
    "order",
    "kind",
    "status",
    "waiting_for",
    "amount",
    "currency",
    "owed",
    "requested",
    "tax",
    "shipping",
    "items",
    "requested_at",
    "decided_at",
    "decided_by",
    "paid_at",
    "service",
    "reference",
    "reason",
    "note",
    "paid_as",
)
_TYPED = ("id", "order", "items", "reference", "reason", "note")  # not written by this module


def as_dict(refund: Refund, timezone: tzinfo = UTC) -> dict[str, Any]:
    """One entry with its lines and steps. Amounts are decimal strings."""

    def money(minor: int) -> str:
        return _decimal(minor, refund.currency)

    def when(*kinds: StepKind) -> str | None:
        step = refund.last(*kinds)
        return step.at.astimezone(timezone).isoformat(timespec="seconds") if step else None

    # Only what staff should pay now: not what a service is paying, nor what awaits its goods.
    is_with_staff = refund.waiting_for in ("staff_action", "staff_payment") and not refund.service
    owed = refund.amount if is_with_staff and not (refund.is_held or refund.to_credit) else 0
    return {
        "id": refund.id,
        "order": refund.order,
        "kind": refund.kind,
        "status": refund.status,
        "waiting_for": refund.waiting_for,
        "amount": money(refund.amount),
        "currency": refund.currency,
        "owed": money(owed),
        "requested": money(refund.requested),
        "tax": money(refund.tax),
        "shipping": money(refund.shipping),
        "adjustment": money(refund.adjustment),
        "charge": money(refund.charge),
        "paid_as": "store_credit" if refund.to_credit else "money",
        "items": list(_items(refund)),
        "address": asdict(refund.address) if refund.address else None,
        "tool": refund.call.tool if refund.call else None,
        "arguments": refund.call.arguments if refund.call else None,
        "requested_at": when("requested"),
        "requested_by": refund.user or None,
        "decided_at": when("approved", "denied") if refund.decided_by else None,
        "decided_by": refund.decided_by or None,
        "paid_at": when("paid") if refund.status == "paid" else None,
        "service": refund.service or None,
        "reference": refund.reference or None,
        "reason": refund.reason,
        "note": refund.note,
        "proof": refund.proof,
        "rule": {"source": refund.rule.source, "passage": refund.rule.passage},
        "exception": refund.exception,
        "unchecked": refund.unchecked,
        "steps": [
            {
                "kind": step.kind,
                "by": step.by or None,
                "at": step.at.astimezone(timezone).isoformat(timespec="seconds"),
                "amount": money(step.amount),
                "note": step.note,
                "reference": step.reference,
            }
            for step in refund.steps
        ],
    }


def as_request(refund: Refund, timezone: tzinfo = UTC) -> dict[str, Any]:
    """`as_dict`, in which a finished change is "done" rather than "paid"."""
    return as_dict(refund, timezone) | {"status": refund.outward_status}


def _items(refund: Refund) -> Iterator[dict[str, Any]]:
    """One for each line, or for each new item where a line's units become different things."""
    for line in refund.lines:
        swaps: list[NewItem | None] = [new for new in refund.new_items if new.line == line.id]
        for new in swaps or [None]:
            part = part_of(line, new.quantity) if new else line
            yield {
                "name": line.name,
                "sku": line.sku or None,
                "quantity": part.quantity,
                "amount": _decimal(part.amount, refund.currency),
                "new_name": new.name if new else None,
                "new_sku": (new.sku or None) if new else None,
            }


async def write_csv(
    refunds: AsyncIterable[Refund], out: TextIO, timezone: tzinfo = UTC
) -> list[dict[str, Any]]:
    """Write a row for each entry, and give the totals: currency, status, count and amount.

    The totals stay out of the file, where they would double the sum of a column.
    """
    writer = csv.DictWriter(out, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    counts: Counter[tuple[str, str]] = Counter()
    sums: Counter[tuple[str, str]] = Counter()
    async for refund in refunds:
        if not refund.is_about_money:
            continue
        row = as_dict(refund, timezone)
        row["items"] = "; ".join(f"{line.quantity} x {line.name}" for line in refund.lines)
        writer.writerow(row | {column: _as_text(row[column] or "") for column in _TYPED})
        counts[refund.currency, refund.status] += 1
        sums[refund.currency, refund.status] += refund.amount
    return [
        {
            "currency": currency,
            "status": status,
            "count": count,
            "amount": _decimal(sums[currency, status], currency),
        }
        for (currency, status), count in sorted(counts.items())
    ]


async def csv_file(
    refunds: AsyncIterable[Refund], timezone: tzinfo = UTC
) -> tuple[bytes, list[dict[str, Any]]]:
    """The file to upload, marked as UTF-8 for Excel, and its totals."""
    out = io.StringIO()
    totals = await write_csv(refunds, out, timezone)
    return out.getvalue().encode("utf-8-sig"), totals


def _decimal(minor: int, currency: str) -> str:
    return f"{from_minor(minor, currency):f}"


def _as_text(value: str) -> str:
    """Keep a spreadsheet from running it as a formula, or rounding it as a number."""
    # Where the list separator is a semicolon, a cell also starts after one.
    value = re.sub(r"(^|;)(?=[\s\"]*[=+@-])", r"\1'", one_line(value))
    return f"'{value}" if re.fullmatch(r"0\d+|\d{12,}|\d+[eE]\d+", value) else value
