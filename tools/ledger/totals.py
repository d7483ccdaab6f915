"""Running figures, kept by the hour so that reading them does not grow with the ledger."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from redis.asyncio import Redis

from tools.ledger.request import Request, Step
from tools.ledger.upgrade import format_1_scale

# Each ends the approval before it, and a new approval replaces it.
_APPROVED_MONEY = ("approved", "denied", "withdrawn", "lapsed")


@dataclass(frozen=True)
class Totals:
    """What happened in a period."""

    steps: Counter[str]  # how many of each kind: "requested", "approved", "denied", "paid", ...
    approved: dict[str, int]  # money by currency
    paid: dict[str, int]
    seconds_to_decide: float | None  # the mean, from request to a manager's first decision


def increments(request: Request, step: Step) -> Iterator[tuple[str, str, int]]:
    """The day, field and amount of each figure that a new step adds to."""
    earlier = request.steps[: request.steps.index(step)]
    figures = [(step, f"steps {step.kind}", 1)]
    # The mark tells these from format 1's sums, whose units were different.
    approved, paid = (f"{group} {request.currency} minor" for group in ("approved", "paid"))
    # Money that is taken back comes off the hour in which it was counted.
    last = next((other for other in reversed(earlier) if other.kind in _APPROVED_MONEY), None)
    if last and last.kind == "approved" and step.kind in _APPROVED_MONEY:
        figures.append((last, approved, -last.amount))
    if last and last.kind != "approved" and step.kind == "paid":  # closed, but staff had paid it
        figures.append((step, approved, step.amount))
    if step.kind == "approved":
        figures.append((step, approved, step.amount))
    if step.kind == "paid":
        figures.append((step, paid, step.amount))
    if step.kind == "reversed":
        figures.append((earlier[-1], paid, -step.amount))
    if step.kind in ("approved", "denied") and all(other.kind != "approved" for other in earlier):
        figures.append((step, "decided count", 1))
        seconds = int((step.at - request.created_at).total_seconds())
        figures.append((step, "decided seconds", seconds))
    for counted, name, amount in figures:
        if name in (approved, paid) and not request.currency:  # a call of the shop's own tool
            continue
        at = counted.at.astimezone(UTC)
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
            hour, group, name, *marked = field.split()
            scale = format_1_scale(name) if group in ("approved", "paid") and not marked else 1
            if since <= day.replace(hour=int(hour)) < until:
                groups[group][name] += int(amount) * scale
    decided = groups["decided"]
    mean = decided["seconds"] / decided["count"] if decided["count"] else None
    return Totals(groups["steps"], dict(+groups["approved"]), dict(+groups["paid"]), mean)
