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
from tools.ledger.amounts import part_of
from tools.ledger.quote import NewItem
from tools.ledger.request import Request, StepKind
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


def as_dict(request: Request, timezone: tzinfo = UTC) -> dict[str, Any]:
    """One entry with its lines and steps. Amounts are decimal strings."""

    def money(minor: int) -> str:
        return _decimal(minor, request.currency)

    def when(*kinds: StepKind) -> str | None:
        step = request.last(*kinds)
        return step.at.astimezone(timezone).isoformat(timespec="seconds") if step else None

    # Only what staff should pay now: not what a service is paying, nor what awaits its goods.
    is_with_staff = request.waiting_for in ("staff_action", "staff_payment") and not request.service
    owed = request.amount if is_with_staff and not (request.is_held or request.to_credit) else 0
    return {
        "id": request.id,
        "order": request.order,
        "kind": request.kind,
        "status": request.status,
        "waiting_for": request.waiting_for,
        "amount": money(request.amount),
        "currency": request.currency,
        "owed": money(owed),
        "requested": money(request.requested),
        "tax": money(request.tax),
        "shipping": money(request.shipping),
        "adjustment": money(request.adjustment),
        "charge": money(request.charge),
        "paid_as": "store_credit" if request.to_credit else "money",
        "items": list(_items(request)),
        "address": asdict(request.address) if request.address else None,
        "tool": request.call.tool if request.call else None,
        "arguments": request.call.arguments if request.call else None,
        "requested_at": when("requested"),
        "requested_by": request.user or None,
        "decided_at": when("approved", "denied") if request.decided_by else None,
        "decided_by": request.decided_by or None,
        "paid_at": when("paid") if request.status == "paid" else None,
        "service": request.service or None,
        "reference": request.reference or None,
        "reason": request.reason,
        "note": request.note,
        "proof": request.proof,
        "rule": {"source": request.rule.source, "passage": request.rule.passage},
        "exception": request.exception,
        "unchecked": request.unchecked,
        "steps": [
            {
                "kind": step.kind,
                "by": step.by or None,
                "at": step.at.astimezone(timezone).isoformat(timespec="seconds"),
                "amount": money(step.amount),
                "note": step.note,
                "reference": step.reference,
            }
            for step in request.steps
        ],
    }


def as_request(request: Request, timezone: tzinfo = UTC) -> dict[str, Any]:
    """`as_dict`, in which a finished change is "done" rather than "paid"."""
    return as_dict(request, timezone) | {"status": request.outward_status}


def _items(request: Request) -> Iterator[dict[str, Any]]:
    """One for each line, or for each new item where a line's units become different things."""
    for line in request.lines:
        swaps: list[NewItem | None] = [new for new in request.new_items if new.line == line.id]
        for new in swaps or [None]:
            part = part_of(line, new.quantity) if new else line
            yield {
                "name": line.name,
                "sku": line.sku or None,
                "quantity": part.quantity,
                "amount": _decimal(part.amount, request.currency),
                "new_name": new.name if new else None,
                "new_sku": (new.sku or None) if new else None,
            }


async def write_csv(
    requests: AsyncIterable[Request], out: TextIO, timezone: tzinfo = UTC
) -> list[dict[str, Any]]:
    """Write a row for each entry, and give the totals: currency, status, count and amount.

    The totals stay out of the file, where they would double the sum of a column.
    """
    writer = csv.DictWriter(out, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    counts: Counter[tuple[str, str]] = Counter()
    sums: Counter[tuple[str, str]] = Counter()
    async for request in requests:
        if not request.is_about_money:
            continue
        row = as_dict(request, timezone)
        row["items"] = "; ".join(f"{line.quantity} x {line.name}" for line in request.lines)
        writer.writerow(row | {column: _as_text(row[column] or "") for column in _TYPED})
        counts[request.currency, request.status] += 1
        sums[request.currency, request.status] += request.amount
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
    requests: AsyncIterable[Request], timezone: tzinfo = UTC
) -> tuple[bytes, list[dict[str, Any]]]:
    """The file to upload, marked as UTF-8 for Excel, and its totals."""
    out = io.StringIO()
    totals = await write_csv(requests, out, timezone)
    return out.getvalue().encode("utf-8-sig"), totals


def _decimal(minor: int, currency: str) -> str:
    return f"{from_minor(minor, currency):f}"


def _as_text(value: str) -> str:
    """Keep a spreadsheet from running it as a formula, or rounding it as a number."""
    # Where the list separator is a semicolon, a cell also starts after one.
    value = re.sub(r"(^|;)(?=[\s\"]*[=+@-])", r"\1'", one_line(value))
    return f"'{value}" if re.fullmatch(r"0\d+|\d{12,}|\d+[eE]\d+", value) else value
