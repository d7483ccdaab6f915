"""Deskhand alone under load: acks, turns, clicks, long threads, start-up and memory.

python -m bench.load [--turns N] [--durable] [PART ...]

It runs as `deskhand serve` on a Redis with modules. Where there is a model, it is simulated.
"""

import argparse
import asyncio
import json
import math
import sys
import time
from itertools import chain, islice
from statistics import mean, median

import psutil

from agent.prompting.history import TURNS_KEPT
from bench.speed.questions import STEPS, conversations, openings
from bench.speed.report import line, machine, percentile, progress, table, verdict
from bench.speed.rig import (
    DESKHAND,
    Unsound,
    at_a_rate,
    compile_bytecode,
    converse,
    open_rig,
    open_site,
)
from tests.processes import ROOT
from tests.redis_servers import DURABLE

INTERFACES = {"HTTP": False, "Socket Mode": True}
FLAT = 0.05


def under(name, value, limit, unit):
    shown = f"{value:.{0 if unit in ('ms', 'MB') else 2}f} {unit}"
    if limit is None:
        return [name, shown, ""]
    return [name, shown, f"under {limit:g} {unit}: {verdict(value < limit)}"]


def within(name, early, late, form, share):
    change = late / early - 1
    shown = f"{form.format(early)}, {form.format(late)} ({change:+.0%})"
    return [name, shown, f"within {share:.0%}: {verdict(change <= share)}"]


def _is_a_question(event):
    """The other events are the bot's own posts, which Slack sends back."""
    return "bot_id" not in event and "subtype" not in event


async def acks(site, seconds=10, rate=100):
    """Every event is a new customer's question, and each is answered meanwhile."""
    rows = []
    cases = [(name, socket, False) for name, socket in INTERFACES.items()]
    for name, socket, model in [*cases, ("HTTP, with a model", False, True)]:
        talks = conversations()
        async with open_rig(site, DESKHAND, socket=socket, model=model) as rig:
            await converse(rig, islice(talks, 1), 1)
            if model:
                rig.model.take_time(True)
            rig.slack.deliveries.clear()
            questions = islice(openings(talks), round(seconds * rate))
            turns = await at_a_rate((rig.customer().ask(q) for q in questions), rate)
            sent = [d for d in rig.slack.deliveries if _is_a_question(d.payload["event"])]
        waits = [1000 * ((d.acked_at or math.inf) - d.sent_at) for d in sent if not d.retry]
        title = f"Ack at {rate} events a second, p99 of {len(waits):,}, {name}"
        rows.append(under(title, percentile(waits, 99), 50, "ms"))
        slowest = percentile([turn.whole for turn in turns], 95)
        rows.append(under(f"Their answers meanwhile, p95, {name}", slowest, None, "s"))
    return rows


async def turns(site, count=30):
    rows = []
    for name, socket in INTERFACES.items():
        talks = conversations()
        async with open_rig(site, DESKHAND, socket=socket, model=False) as rig:
            await converse(rig, islice(talks, 1), 1)
            timed = list(chain(*await converse(rig, islice(talks, count), 1)))
        p95 = percentile([1000 * turn.whole for turn in timed], 95)
        rows.append(under(f"A turn without a model, p95 of {len(timed)}, {name}", p95, 50, "ms"))
    return rows


def _write_orders(shop, numbers):
    """Copies of the sample's first order, each with a customer of its own."""
    first = json.loads((shop / "orders" / "orders.json").read_text("utf-8"))[0]
    orders = [{**first, "number": f"LLM-{n}", "email": f"c{n}@example.com"} for n in numbers]
    (shop / "orders" / "more.json").write_text(json.dumps(orders), "utf-8")


async def _approve(rig, card):
    changed = asyncio.get_running_loop().create_future()

    def watch(message):
        if "Approved by" in message.visible_text and not changed.done():
            changed.set_result(time.monotonic())

    rig.watchers[card.ts] = watch
    started = time.monotonic()
    await rig.slack.click(rig.manager, card, "Approve")
    took = await asyncio.wait_for(changed, 30) - started
    await rig.idle()
    return took


async def clicks(site, count=60):
    rows, numbers = [], range(20_000, 20_000 + count)
    _write_orders(site.shop, numbers)
    for name, socket in INTERFACES.items():
        async with open_rig(site, DESKHAND, socket=socket, model=False) as rig:
            cards = [await rig.request_refund(f"LLM-{n}", f"c{n}@example.com") for n in numbers]
            p95 = percentile([1000 * await _approve(rig, card) for card in cards], 95)
        rows.append(under(f"Approve until its card changes, p95 of {count}, {name}", p95, 50, "ms"))
    return rows


async def long_threads(site, length=200, count=5):
    """Ten turns around each point are compared, so that both hold the same kinds of question.

    The first point is where the history that a model sees has reached its full length.
    """
    talks, span, early, late = conversations(), len(STEPS), [], []
    async with open_rig(site, DESKHAND) as rig:
        # These use up the minute's streams, so that early turns are posted as late ones are.
        await converse(rig, islice(talks, 2), 1)
        for _ in range(count):
            customer, costs = rig.customer(), []
            for question in islice(chain.from_iterable(talks), length + span // 2):
                rig.model.calls.clear()
                turn = await customer.ask(question)
                costs.append((1000 * turn.whole, sum(call.size for call in rig.model.calls)))
            early += costs[TURNS_KEPT : TURNS_KEPT + span]
            late += costs[-span:]
    (early_ms, early_bytes), (late_ms, late_bytes) = zip(*early), zip(*late)  # noqa: B905
    name = f"Turn {TURNS_KEPT + span // 2} of a thread and turn {length}"
    return [
        within(f"{name}: median time", median(early_ms), median(late_ms), "{:.1f} ms", 0.2),
        within(f"{name}: mean prompt", mean(early_bytes), mean(late_bytes), "{:,.0f} B", 0.2),
    ]


async def _help():
    process = await asyncio.create_subprocess_exec(
        sys.executable, *DESKHAND, "--help", cwd=ROOT, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    if b"serve" not in output:
        raise Unsound("--help did not list the commands.")


async def _seconds(step):
    started = time.monotonic()
    await step
    return time.monotonic() - started


async def starts(site, count=5):
    took = [await _seconds(_help()) for _ in range(count)]
    rows = [under(f"`deskhand --help`, median of {count}", median(took), 0.3, "s")]
    for name, model in (("no model", False), ("a Bedrock model", True)):
        async with open_rig(site, DESKHAND, model=model) as rig:
            took = []
            for _ in range(count):
                await rig.replica.stop()
                took.append(await _seconds(rig.replica.start()))
        rows.append(under(f"`serve` ready, median of {count}, {name}", median(took), 3, "s"))
    return rows


async def memory(site, count=50_000):
    """Ten-turn conversations, 16 at a time, with a model that answers at once."""
    talks, sizes, steps = conversations(), [], 10
    each = count // steps // len(STEPS)
    async with open_rig(site, DESKHAND, tokens_per_day=10**12) as rig:
        for step in range(1, steps + 1):
            await converse(rig, islice(talks, each), 16)
            sizes.append(psutil.Process(rig.replica.pid).memory_info().rss / 1e6)
            progress(f"  {step * each * len(STEPS):,} turns: {sizes[-1]:.0f} MB")
            for kept in (rig.model.calls, rig.slack.calls, rig.slack.deliveries):
                kept.clear()
    name = f"Memory after {count // steps:,} turns and {count:,}"
    return [
        under(f"Memory with a Bedrock model, the most in {count:,} turns", max(sizes), 400, "MB"),
        within(name, sizes[0], sizes[-1], "{:.0f} MB", FLAT),
    ]


PARTS = {part.__name__: part for part in (acks, turns, clicks, long_threads, starts, memory)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--turns", type=int, default=50_000, help="for the memory part")
    parser.add_argument("--durable", action="store_true", help="Redis syncs every write to disk")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    where = machine()
    compile_bytecode()
    print(table(["Work", "Measured", "Target"], []), flush=True)
    for name in arguments.parts or PARTS:
        progress(f"Measuring: {name.replace('_', ' ')}")
        with open_site(DURABLE if arguments.durable else ()) as site:
            sizes = {"count": arguments.turns} if name == "memory" else {}
            try:
                rows = asyncio.run(PARTS[name](site, **sizes))
            except Unsound as fault:
                progress(str(fault))
                rows = [[name, str(fault).partition("\n")[0], verdict(False)]]
        print(*map(line, rows), sep="\n", flush=True)
    print(f"\n{where}")


if __name__ == "__main__":
    main()
