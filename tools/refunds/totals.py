"""Running figures, kept by the hour so that reading them does not grow with the ledger."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from redis.asyncio import Redis

from tools.refunds.model import Refund, Step


@dataclass(frozen=True)
class Totals:
    """What happened in a period."""

    steps: Counter[str]  # how many of each kind: "requested", "approved", "denied", "paid", ...
    approved: dict[str, int]  # money by currency
    paid: dict[str, int]
    seconds_to_decide: float | None  # the mean, from request to a manager's first decision


def increments(refund: Refund, step: Step) -> Iterator[tuple[str, str, int]]:
    """The day, field and amount of each figure that a new step adds to."""
    at = step.at.astimezone(UTC)
    figures = {f"steps {step.kind}": 1}
    earlier = refund.steps[: refund.steps.index(step)]
    approvals = [other for other in earlier if other.kind == "approved"]
    if step.kind == "paid":
        figures[f"paid {refund.currency}"] = step.amount
    if step.kind == "approved":
        # A second approval, after the order changed, replaces the first.
        figures[f"approved {refund.currency}"] = step.amount - sum(a.amount for a in approvals[-1:])
    if step.kind in ("approved", "denied") and not approvals:
        figures["decided count"] = 1
        figures["decided seconds"] = int((step.at - refund.created_at).total_seconds())
    for name, amount in figures.items():
        yield at.date().isoformat(), f"{at.hour} {name}", amount


async def read_totals(redis: Redis, prefix: str, since: datetime, until: datetime) -> Totals:
    since = since.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
    midnight = since.replace(hour=0)
    days = [midnight + timedelta(days=n) for n in range((until - midnight).days + 1)]
    async with redis.pipeline(transaction=False) as pipe:
        for day in days:
            pipe.hgetall(prefix + day.date().isoformat())
        stored = await pipe.execute()
    groups: dict[str, Counter[str]] = {
        group: Counter() for group in ("steps", "approved", "paid", "decided")
    }
    for day, fields in zip(days, stored, strict=True):
        for field, amount in fields.items():
            hour, group, name = field.split(" ", 2)
            if since <= day.replace(hour=int(hour)) < until:
                groups[group][name] += int(amount)
    decided = groups["decided"]
    mean = decided["seconds"] / decided["count"] if decided["count"] else None
    return Totals(groups["steps"], dict(groups["approved"]), dict(groups["paid"]), mean)
