"""How long the admins' views take after many conversations, and what recording a turn costs.

    python -m bench.admin_speed [CONVERSATIONS]

A few real turns run through the desk and the Slack stand-in. The recorder then replays them
under new ids, spread over 30 days, and the views are timed from the command to Slack's reply.
"""

import asyncio
import logging
import random
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import orjson

from bot.insights.gaps import MOST_GAPS, GapQuestion
from bot.logs import configure_logs
from bot.queue.lanes import Batch
from bot.sample.write import write_sample_shop
from bot.standin.slack import SlackStandIn
from bot.support.records import new_session
from tests.desk import Harness
from tests.redis_servers import redis_server

ANSWERED = (
    "Is the Define Curl Cream safe for color-treated hair?",
    "How long does shipping take?",
    "What is your return policy?",
    "How do I use the Weekly Repair Mask?",
)
UNANSWERED = "Do you offer gift wrapping?"
DAYS = 30
RUNS = 9
# Of the conversations. One in a hundred of those refunds and hand-offs is still open.
REFUND_SHARE = HANDOFF_SHARE = 0.1
MODEL_CALL = {"task": "answer", "model": "bedrock_converse:us.anthropic.claude-haiku-4-5"}
MODEL_CALL |= {"tokens_in": 700, "tokens_out": 60, "ms": 1200, "outcome": "ok"}


class Tape:
    def __init__(self):
        self.activities = []

    async def record(self, batch, activity):
        self.activities.append(activity)


async def record_turns(harness):
    harness.service.bot.recorders.append(tape := Tape())
    for question in (*ANSWERED, UNANSWERED):
        await harness.chat().say(question)
    harness.service.bot.recorders.remove(tape)
    return [replace(a, trace=a.trace | {"calls": [MODEL_CALL]}) for a in tape.activities]


async def replay(harness, insights, turns, count):
    """Gives the CPU seconds (the bot's and Redis's) and the Redis bytes that a turn adds."""
    redis, lanes, chance = harness.desk.redis, harness.service.bot.workers.lanes, random.Random(0)
    before, own_cpu = await redis.info(), 0.0
    for start in range(0, count, 200):
        activities = []
        for number in range(start, min(start + 200, count)):
            turn = turns[number % len(turns)]
            at = turn.at - chance.uniform(0, (DAYS - 1) * 86400)
            facts = {"at": at, "session": new_session(at), "seconds": chance.lognormvariate(0, 0.7)}
            activities.append(replace(turn, conversation=f"C0123456789:{at:.6f}", **facts))
        started, batch = time.thread_time(), Batch()
        for activity in activities:
            await insights.figures.record(batch, activity)
            insights.traces.record(batch, activity)
        own_cpu += time.thread_time() - started
        await lanes.push(batch, claim=False)
    after = await redis.info()
    redis_cpu = sum(after[key] - before[key] for key in ("used_cpu_user", "used_cpu_sys"))
    return (own_cpu + redis_cpu) / count, (after["used_memory"] - before["used_memory"]) / count


async def fill_gaps(harness, insights):
    """Up to their cap, past which more traffic adds none. Gives the seconds to file one more."""
    words = sorted({w for d in harness.desk.knowledge.library.documents for w in d.text.split()})
    chance, took = random.Random(0), []
    for number in range(3 * MOST_GAPS):
        if await insights.gaps.count() >= MOST_GAPS:
            break
        ask, batch = GapQuestion(" ".join(chance.sample(words, 5)), "U0123456789"), Batch()
        started = time.perf_counter()
        await insights.gaps.file(batch, str(number), ask, time.time())
        await harness.service.bot.workers.push(batch)
        took.append(time.perf_counter() - started)
    return statistics.median(took[-100:])


async def fill_queue(harness, count):
    bot, ledger = harness.service.bot, harness.desk.ledger
    await harness.request_refund()
    await harness.chat(harness.sam).say("I want to talk to a human")
    [refund] = await ledger.open()
    [conversation] = await harness.desk.redis.zrange(bot.key("handoffs"), 0, -1)
    record = orjson.loads(await harness.desk.redis.get(bot.key("talk", conversation)))
    for number in range(round(count * REFUND_SHARE / 100)):
        copy = replace(refund, id=f"R{number}", order=f"B-{number}", told=0)
        await ledger.change(copy.order, lambda refunds, now, copy=copy: (copy, None))
        await ledger.mark_told(copy.id, len(copy.steps))
    batch = Batch()
    for number in range(round(count * HANDOFF_SHARE / 100)):
        batch.run("SET", bot.key("talk", f"C1:{number}"), orjson.dumps(record).decode())
        batch.run("ZADD", bot.key("handoffs"), time.time() + 86400, f"C1:{number}")
    await bot.workers.push(batch)
    await harness.idle()


async def time_view(harness, command):
    slack, took = harness.slack, []
    method = "chat.postEphemeral" if command else "views.publish"
    for _ in range(RUNS):
        before, started = len(slack.calls_to(method)), time.monotonic()
        if command:
            await slack.command(harness.olu, harness.support, "/deskhand", command)
        else:
            await slack.open_home(harness.olu)
        [call] = await slack.until(lambda before=before: slack.calls_to(method)[before:])
        assert "did not finish" not in str(call.args), call.args
        took.append(call.at - started)
        await harness.idle()
    return statistics.median(took), max(took)


async def main(count):
    configure_logs(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, redis_server() as server:
        write_sample_shop(Path(folder))
        async with SlackStandIn() as slack:
            harness = await Harness(slack, Path(folder), server.url, "deskhand").start()
            try:
                await measure(harness, count)
            finally:
                await harness.stop()


async def measure(harness, count):
    insights = harness.service.bot.recorders[0]
    cpu, memory = await replay(harness, insights, await record_turns(harness), count)
    filing = await fill_gaps(harness, insights)
    await fill_queue(harness, count)
    print(f"{count:,} conversations, {await insights.gaps.count():,} gaps, ", end="")
    print(f"{len(await harness.desk.ledger.open()):,} open refunds and as many hand-offs")
    print(f"Recording a turn: {cpu * 1000:.2f} ms of CPU, {memory:.0f} bytes")
    print(f"Filing a gap, after the turn: {filing * 1000:.1f} ms")
    for command in ("stats", "stats 366", "gaps", "pending", ""):
        median, worst = await time_view(harness, command)
        print(
            f"{command or 'App Home':10} median {median * 1000:4.0f} ms, worst {worst * 1000:.0f}"
        )


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))
