"""`stats`, and the week's figures on the App Home."""

import math
import re
from collections import Counter
from datetime import datetime, time
from itertools import accumulate

from bot.admin.formatting import bullets, duration
from bot.admin.request import AdminRequest, CommandError
from bot.insights.figures import MOST_DAYS, Day, Figures, Period
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.support.slack_bot import SlackBot
from kb.money import format_money
from kb.sentences import clip
from tools.ledger.totals import Totals
from tools.text import counted

WEEK = 7
_MOST_BARS = 15
_BAR_LENGTH = 20  # fits a phone's screen
_MOST_SUBJECTS = 5
# Each result's name and its mark in the chart.
_RESULTS = {
    "resolved": ("Resolved", "█"),
    "answered": ("Answered, no word back", "▓"),
    "handed over": ("Handed over", "▒"),
    "failed": ("Failed", "░"),
    "earlier": ("Before the upgrade, result unknown", "·"),
}


async def show(request: AdminRequest) -> None:
    found = re.fullmatch(r"([0-9]{1,4}) ?(?:d|days?)?", request.text or str(WEEK), re.IGNORECASE)
    if not found or not 1 <= int(found[1]) <= MOST_DAYS:
        raise CommandError(
            f"Give a number of days from 1 to {MOST_DAYS}, as in `/deskhand stats 30`."
        )
    body = await report(request.bot, request.insights.figures, int(found[1]))
    request.reply("Deskhand's figures", body)


async def report(bot: SlackBot, figures: Figures, days: int) -> list[Json]:
    desk = bot.desk
    period = await figures.read(await figures.today(), days)
    money = await desk.ledger.totals(
        datetime.combine(period.days[0].day, time(), desk.settings.timezone)
    )
    subjects = [
        f"{escape(clip(subject, 100))}: {count:,}"
        for subject, count in period.subjects.most_common(_MOST_SUBJECTS)
    ]
    legend = "; ".join(f"{mark} {name.lower()}" for name, mark in _shown(period.results).values())
    return [
        blocks.header(f"The last {days} days" if days > 1 else "Today"),
        blocks.fields(_results(period)),
        blocks.section(f"```\n{chart(period.days)}\n```"),
        blocks.context(
            f"{legend}. Resolved means that a request was carried out or the customer said so. "
            "A request that waits or was denied counts as handed over. "
            "`/deskhand gaps` lists the failed ones. Practice orders are left out."
        ),
        *_drafts(period.counts),
        blocks.section(f"*Commonest subjects*\n{bullets(subjects) or 'None yet'}"),
        blocks.fields(_facts(period, money, desk.settings.currency)),
    ]


def chart(days: list[Day]) -> str:
    """Bars of text, which every Slack client shows and which stay private."""
    step = 1 if len(days) <= _MOST_BARS else WEEK * math.ceil(len(days) / WEEK / _MOST_BARS)
    # Counted back from today, so that only the oldest bar can stand for fewer days.
    spans = [days[max(end - step, 0) : end] for end in reversed(range(len(days), 0, -step))]
    sums = [sum((day.results for day in span), Counter[str]()) for span in spans]
    scale, lines = _BAR_LENGTH / max(1, *(results.total() for results in sums)), []
    for span, results in zip(spans, sums, strict=True):
        total, bar = results.total(), ""
        length = math.ceil(round(total * scale, 6))
        ends = accumulate(results[result] for result in _RESULTS)
        for end, (_, mark) in zip(ends, _RESULTS.values(), strict=True):
            bar = bar.ljust(round(length * end / max(total, 1)), mark)
        label = (
            f"{span[0].day:%a %d %b}" if step == 1 else f"{span[0].day:%d %b} +{len(span) - 1:<2}d"
        )
        lines.append(f"{label} {bar:<{_BAR_LENGTH}} {total:,}")
    return "\n".join(lines)


def _shown(results: Counter[str]) -> dict[str, tuple[str, str]]:
    return {key: shown for key, shown in _RESULTS.items() if key != "earlier" or results[key]}


def _results(period: Period) -> list[tuple[str, str]]:
    results, total = period.results, period.results.total()
    shares = [
        (name, f"{results[key]:,} ({results[key] / max(total, 1):.0%})")
        for key, (name, _) in _shown(results).items()
    ]
    handoffs = counted(period.counts["handoffs"], "hand-off")
    return [*shares, ("Conversations", f"{total:,}, with {handoffs}")]


def _drafts(counts: Counter[str]) -> list[Json]:
    sent, edited, discarded = (counts[f"drafts {how}"] for how in ("sent", "edited", "discarded"))
    if not (total := sent + edited + discarded):
        return []
    share = f"{sent / total:.0%} sent unchanged ({sent:,} of {total:,})"
    return [blocks.section(f"*Drafts*\n{share}, {edited:,} edited, {discarded:,} discarded")]


def _facts(period: Period, money: Totals, currency: str) -> list[tuple[str, str]]:
    counts, steps, resolved = period.counts, money.steps, period.results["resolved"]
    median, slow = period.seconds_to_reply(0.5), period.seconds_to_reply(0.95)
    decide = money.seconds_to_decide
    tokens = counts["tokens in"] + counts["tokens out"]

    def sums(amounts: dict[str, int]) -> str:
        by_currency = sorted((amounts or {currency: 0}).items())
        return " + ".join(format_money(amount, code) for code, amount in by_currency)

    return [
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
        (
            "Tokens per resolved conversation",
            f"{tokens / resolved:,.0f}" if resolved else "None resolved yet",
        ),
    ]
