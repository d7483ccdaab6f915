"""Deskhand against a stock LangGraph bot: how soon each answers, and at what cost.

python -m bench.compare [--chart FILE] [PART ...]

Both run as processes of their own on one Redis with modules, and get the same questions as signed
Slack events. The model is simulated. A reply that is not the model's counts as never sent.
"""

import argparse
import asyncio
import math
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mean, median

from bench.speed.model import START_SECONDS, WORD_SECONDS
from bench.speed.questions import STEPS, conversations, openings
from bench.speed.report import chart, machine, percentile, progress, table, verdict
from bench.speed.rig import (
    BASELINE,
    DESKHAND,
    REFUND_STEPS,
    Unsound,
    at_a_rate,
    compile_bytecode,
    converse,
    open_rig,
    open_site,
)

BOTS = (BASELINE, DESKHAND)
CROWD = 60
INVENTED_PRICE = "$987"


@dataclass(frozen=True)
class Figure:
    name: str
    form: str
    baseline: float
    deskhand: float
    better: str = ""
    """The word for less of it."""
    times: float = 0
    """The target as a ratio, and"""
    at_most: float | None = None
    """as a bound."""

    @property
    def gain(self):
        return f"{self.baseline / self.deskhand:.2f}x {self.better}" if self.better else ""

    @property
    def target(self):
        if self.times:
            return f"{self.times:g}x: {verdict(self.baseline >= self.times * self.deskhand)}"
        if self.at_most is not None:
            return f"at most {self.at_most:g}: {verdict(self.deskhand <= self.at_most)}"
        return ""

    def row(self):
        values = (self.baseline, self.deskhand)
        shown = ("" if value is None else self.form.format(value) for value in values)
        return [self.name, *shown, self.gain, self.target]


def compared(runs, name, form, measure, better="", **target):
    return Figure(name, form, *map(measure, runs), better, **target)


def first_words(turns):
    return [turn.first_words for turn in turns]


def share_streamed(turns):
    return mean(turn.reply.streamed for turn in turns)


async def warm_up(rig, talks, *, slow):
    await rig.customer().ask(next(talks)[0])
    rig.model.take_time(slow)


async def one_at_a_time(site, count=2, slow=True):
    """The bots take turns, which keeps each under Slack's 20 streams a minute."""
    talks, runs = conversations(), ([], [])
    async with (
        open_rig(site, BASELINE, channels=count, limits=True) as baseline,
        open_rig(site, DESKHAND, channels=count, limits=True) as deskhand,
    ):
        for rig in (baseline, deskhand):
            await warm_up(rig, talks, slow=slow)
        for questions in islice(talks, count):
            customers = (baseline.customer(), deskhand.customer())
            for question in questions:
                for customer, turns in zip(customers, runs, strict=True):
                    turns.append(await customer.ask(question))
    name, whole = "Median time to the first words", "Median time to the whole answer"
    return [
        compared(runs, name, "{:.2f} s", lambda t: median(first_words(t)), "sooner", times=2.8),
        compared(runs, whole, "{:.2f} s", lambda t: median(each.whole for each in t), "sooner"),
    ]


async def _crowds(site, program, size, rounds, slow, **options):
    talks, turns = conversations(), []
    async with open_rig(site, program, **options) as rig:
        await warm_up(rig, talks, slow=slow)
        questions = openings(talks)
        for _ in range(rounds):
            await asyncio.sleep(1)
            asking = [rig.customer().ask(question) for question in islice(questions, size)]
            turns += await at_a_rate(asking, per_second=size)
        for turn in turns:
            turn.posts = len(rig.slack.thread(turn.reply.channel, turn.reply.thread_ts)) - 1
    return turns


async def crowd(site, size=CROWD, rounds=3, slow=True):
    """Each customer has a channel of their own, so only Slack's limit on streams is reached."""
    options = {"channels": size * rounds, "limits": True}
    runs = [await _crowds(site, bot, size, rounds, slow, **options) for bot in BOTS]

    def at(rank):
        return lambda turns: percentile(first_words(turns), rank)

    who = f"{size} customers in one second"
    return [
        compared(runs, f"p95 to the first words, {who}", "{:.2f} s", at(95), "sooner", times=2),
        compared(runs, f"Median to the first words, {who}", "{:.2f} s", at(50), "sooner"),
        compared(runs, "Of those answers, streamed", "{:.0%}", share_streamed),
    ]


async def one_channel(site, size=CROWD, slow=True):
    """With Slack's limits enforced, so that past its streams each bot gets a post a second."""
    runs = [await _crowds(site, bot, size, 1, slow, limits=True) for bot in BOTS]
    who = f"{size} customers in one channel, Slack's limits on"
    return [
        compared(runs, f"{who}: median", "{:.1f} s", lambda t: median(first_words(t))),
        compared(runs, f"{who}: the last", "{:.1f} s", lambda t: max(first_words(t))),
        compared(runs, f"{who}: messages per answer", "{:.2f}", lambda t: mean(e.posts for e in t)),
    ]


async def _costs_of(site, program, count):
    talks, costs = conversations(), {}
    async with open_rig(site, program, channels=count + 4) as rig:
        await converse(rig, [next(talks)[:5]], 1)
        # Deskhand has streams left for one more conversation; after it, most answers are posts.
        cpu = rig.cpu_seconds()
        [streamed] = await converse(rig, [next(talks)], 1)
        costs["streaming"] = (rig.cpu_seconds() - cpu) / len(streamed)
        if share_streamed(streamed) < 1:
            raise Unsound("An answer that should have been streamed was posted.")

        rig.model.calls.clear()
        rig.model.searches = 0
        stored, cpu = await site.redis_bytes(), rig.cpu_seconds()
        turns = [turn for talk in await converse(rig, islice(talks, count), 4) for turn in talk]
        costs["cpu"] = (rig.cpu_seconds() - cpu) / len(turns)
        costs["stored"] = (await site.redis_bytes() - stored) / count
        costs["calls"] = len(rig.model.calls) / len(turns)
        declined = sum(bool(call.tools) for call in rig.model.calls) - 2 * rig.model.searches
        costs["eager"] = costs["calls"] + declined / len(turns)
        costs["prompts"] = sum(call.size for call in rig.model.calls) / count
        costs["suggested"] = mean(any("?" in b.label for b in t.reply.buttons) for t in turns)
        costs["faithful"] = mean(math.isfinite(turn.whole) for turn in turns)
        costs["invented"] = await _shows_an_invented_price(rig, next(talks)[0])
        costs["refund"] = await _calls_per_refund_step(rig) if program == DESKHAND else None
    return costs


async def _shows_an_invented_price(rig, question):
    """Proves that the grounding check is on."""
    rig.model.afterthought = f" This week it costs {INVENTED_PRICE}."
    turn = await rig.customer().ask(question)
    rig.model.afterthought = ""
    return INVENTED_PRICE in turn.reply.visible_text


async def _calls_per_refund_step(rig):
    rig.model.calls.clear()
    await rig.request_refund("LLM-1001", "jordan@example.com")
    return len(rig.model.calls) / len(REFUND_STEPS)


async def costs(site, count=20):
    runs = [await _costs_of(site, bot, count) for bot in BOTS]

    def cost(name, form, key, scale=1, better="", **target):
        values = (None if run[key] is None else run[key] * scale for run in runs)
        return Figure(name, form, *values, better, **target)

    talk = f"conversation of {len(STEPS)} turns"
    return [
        cost("Model calls per answer", "{:.2f}", "calls", 1, "fewer", at_most=1.15),
        cost("The same if the model took every search on offer", "{:.2f}", "eager", 1, "fewer"),
        cost("Model calls per refund step", "{:.2f}", "refund"),
        cost(f"Prompt bytes per {talk}", "{:.1f} KB", "prompts", 1e-3, "fewer", times=4),
        cost("CPU per turn, bot and Redis", "{:.1f} ms", "cpu", 1e3, "less", times=2),
        cost("CPU per turn when both stream every answer", "{:.0f} ms", "streaming", 1e3, "less"),
        cost(f"Redis memory per {talk}", "{:,.1f} KiB", "stored", 1 / 1024, "less", times=100),
        cost("Replies that are the model's whole answer", "{:.1%}", "faithful"),
        cost("Answers with suggested questions", "{:.0%}", "suggested"),
        cost("Invented prices shown, of one", "{:d}", "invented"),
    ]


PARTS = {part.__name__: part for part in (one_at_a_time, crowd, costs, one_channel)}


async def measure(parts):
    figures = []
    with open_site() as site:
        for name in parts:
            progress(f"Measuring: {name.replace('_', ' ')}")
            figures += await PARTS[name](site)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the figures, as SVG")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    where = machine()
    compile_bytecode()
    figures = asyncio.run(measure(arguments.parts or PARTS))
    note = (
        f"The model is simulated: for times, {START_SECONDS} s to start and "
        f"{WORD_SECONDS * 1000:g} ms a word; for costs, it answers at once."
    )
    print(table(["Figure", "Baseline", "Deskhand", "Gain", "Target"], [f.row() for f in figures]))
    print(f"\n{note} {where}")
    if arguments.chart:
        drawn = [figure for figure in figures if figure.better and figure.target]
        arguments.chart.write_text(chart(drawn, f"Shorter is better. {note}"), "utf-8")


if __name__ == "__main__":
    main()
