"""`stats`, and the week's figures on the App Home."""

import math
import re
from datetime import datetime, time

from bot.admin.phrases import counted, duration
from bot.admin.request import Refusal, Request
from bot.insights.figures import MOST_DAYS, Day, Figures, Period
from bot.slack import blocks
from bot.slack.api import Json
from bot.support.office import Office
from kb.money import format_money
from tools.refunds.totals import Totals

WEEK = 7
_MOST_BARS = 15
_BAR_LENGTH = 20  # fits a phone's screen


async def show(request: Request) -> None:
    found = re.fullmatch(r"([0-9]{1,4}) ?(?:d|days?)?", request.text or str(WEEK), re.IGNORECASE)
    if not found or not 1 <= int(found[1]) <= MOST_DAYS:
        raise Refusal(f"Give a number of days from 1 to {MOST_DAYS}, as in `/deskhand stats 30`.")
    body = await report(request.office, request.insights.figures, int(found[1]))
    request.reply("Deskhand's figures", body)


async def report(office: Office, figures: Figures, days: int) -> list[Json]:
    desk = office.desk
    period = await figures.read(figures.day_of((await desk.ledger.now()).timestamp()), days)
    money = await desk.ledger.totals(
        datetime.combine(period.days[0].day, time(), desk.settings.timezone)
    )
    return [
        blocks.header(f"The last {days} days" if days > 1 else "Today"),
        blocks.fields(_facts(period, money, desk.settings.currency)),
        blocks.section(f"```\n{chart(period.days)}\n```"),
        blocks.context(
            "Conversations: █ answered without a person, ░ handed to one or left with an "
            "unanswered question. Practice orders are left out."
        ),
    ]


def chart(days: list[Day]) -> str:
    """Bars of text, which every Slack client shows and which stay private."""
    step = 1 if len(days) <= _MOST_BARS else WEEK * math.ceil(len(days) / WEEK / _MOST_BARS)
    # Counted back from today, so that only the oldest bar can stand for fewer days.
    spans = [days[max(end - step, 0) : end] for end in reversed(range(len(days), 0, -step))]
    totals = [sum(day.conversations for day in span) for span in spans]
    scale, lines = _BAR_LENGTH / max(*totals, 1), []
    for span, total in zip(spans, totals, strict=True):
        length = math.ceil(round(total * scale, 6))
        unhelped = round(length * sum(day.unhelped for day in span) / max(total, 1))
        bar = "█" * (length - unhelped) + "░" * unhelped
        label = (
            f"{span[0].day:%a %d %b}" if step == 1 else f"{span[0].day:%d %b} +{len(span) - 1:<2}d"
        )
        lines.append(f"{label} {bar:<{_BAR_LENGTH}} {total:,}")
    return "\n".join(lines)


def _facts(period: Period, money: Totals, currency: str) -> list[tuple[str, str]]:
    counts, steps, total = period.counts, money.steps, period.conversations
    median, slow = period.seconds_to_reply(0.5), period.seconds_to_reply(0.95)
    decide = money.seconds_to_decide

    def sums(amounts: dict[str, int]) -> str:
        by_currency = sorted((amounts or {currency: 0}).items())
        return " + ".join(format_money(amount, code) for code, amount in by_currency)

    return [
        ("Conversations", f"{total:,}, with {counted(counts['handoffs'], 'hand-off')}"),
        (
            "Answered without a person",
            f"{period.helped / total:.0%} ({period.helped:,} of {total:,})"
            if total
            else "None yet",
        ),
        ("Questions", f"{counts['questions']:,} asked, {counts['unanswered']:,} unanswered"),
        ("Votes", f"👍 {counts['up']:,} · 👎 {counts['down']:,}"),
        (
            "Time to answer",
            f"median {duration(median)}, 95% in {duration(slow)}"
            if median and slow
            else "None yet",
        ),
        ("Time to decide a refund", "None yet" if decide is None else f"mean {duration(decide)}"),
        ("Refunds", ", ".join(f"{steps[k]:,} {k}" for k in ("requested", "approved", "denied"))),
        ("Money refunded", f"{sums(money.paid)} paid, {sums(money.approved)} approved"),
        ("Model calls", f"{counts['calls']:,}"),
        ("Tokens", f"{counts['tokens in']:,} in, {counts['tokens out']:,} out"),
    ]
