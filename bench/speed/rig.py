"""A bot in a process of its own, with Slack and Bedrock stand-ins, and customers who time it."""

import asyncio
import compileall
import gc
import math
import sysconfig
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from redis.asyncio import Redis

from bench.speed.model import SimulatedModel
from bench.speed.report import progress
from bot.queue.lanes import Lanes
from bot.sample.write import write_sample_shop
from bot.standin.model import Message
from bot.standin.slack import SlackStandIn
from bot.storage.connection import connect
from tests.processes import ROOT, Replica
from tests.redis_servers import redis_server
from tests.standins.bedrock import MODEL

DESKHAND = ("-m", "bot")
BASELINE = ("-m", "bench.baseline")
PATIENCE = 180
MOST_STRAYS = 0.02
REFUND_STEPS = ("I want to return order {order}", "{email}", "It was too heavy", "yes")


class Unsound(Exception):
    """A bot did not do the work that a figure would claim for it."""


@dataclass(frozen=True)
class Site:
    """What all the bots of one run share."""

    shop: Path
    redis_url: str
    redis_pid: int

    async def redis_bytes(self):
        """Of every key."""
        async with Redis.from_url(self.redis_url) as redis, redis.pipeline(False) as pipe:
            for key in await redis.keys():
                pipe.memory_usage(key, samples=0)
            return sum(filter(None, await pipe.execute()))


@contextmanager
def open_site(options=()):
    with (
        tempfile.TemporaryDirectory() as shop,
        redis_server(modules=True, options=options) as redis,
    ):
        write_sample_shop(Path(shop))
        yield Site(Path(shop), redis.url, redis.process.pid)


def compile_bytecode():
    """As an installer would have, so that no start-up pays for it."""
    packages = [ROOT / name for name in ("bot", "agent", "tools", "kb")]
    for folder in (sysconfig.get_path("purelib"), *packages):
        compileall.compile_dir(folder, quiet=2)


@dataclass
class Turn:
    """Seconds count from just before Slack sends the event."""

    reply: Message | None = None
    first_text: str = ""
    first_words: float = 0.0
    whole: float = 0.0
    posts: int = 0


class Rig:
    def __init__(self, site, slack, model, channels):
        self.site, self.slack, self.model = site, slack, model
        self.manager = slack.add_user("Manager")
        self.managers = slack.add_channel("managers", [self.manager], private=True)
        self.channels = [slack.add_channel(f"support-{n}") for n in range(channels)]
        self.replica = None
        self.watchers = {}
        """Called with each new or changed message of the bot, by the ts of its thread."""
        self.asked = self.strays = self._customers = 0
        slack.listeners.append(self._notice)

    def customer(self, email=None):
        """A new one, in the next channel."""
        self._customers += 1
        user = self.slack.add_user(f"Customer {self._customers}", email)
        return Customer(self, user, self.channels[self._customers % len(self.channels)])

    async def request_refund(self, order, email):
        """A new customer asks for one. Gives the card that the managers then get."""
        customer, cards = self.customer(), self.managers.top_level
        before = len(cards)
        for step in REFUND_STEPS:
            await customer.say(step.format(order=order, email=email))
            # A step may get a public and a private reply, and the next must not take the second.
            await self.idle()
        return (await self.slack.until(lambda: cards[before:]))[0]

    async def idle(self):
        """Wait until Deskhand has nothing left to do."""
        async with connect(self.site.redis_url) as redis:
            lanes = Lanes(redis, self.replica.settings["namespace"])
            while await lanes.busy():
                await asyncio.sleep(0.01)

    def cpu_seconds(self):
        """Of the bot and Redis together."""
        pids = (self.replica.pid, self.site.redis_pid)
        return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)

    def _notice(self, change, message):
        if message and message.from_bot:
            self.watchers.get(message.thread_ts or message.ts, lambda _: None)(message)


class Customer:
    """One person in one thread."""

    def __init__(self, rig, user, channel):
        self.rig, self.user, self.channel = rig, user, channel
        self.thread_ts = None

    async def say(self, text):
        slack, turn, finished = self.rig.slack, Turn(), asyncio.Event()

        def watch(message):
            if turn.reply is None:
                turn.reply, turn.first_text = message, message.visible_text
                turn.first_words = time.monotonic() - started
            if not (message.streaming or finished.is_set()):
                turn.whole = time.monotonic() - started
                finished.set()

        question = await slack.say(self.user, self.channel, text, self.thread_ts, deliver=False)
        self.thread_ts = self.thread_ts or question.ts
        self.rig.watchers[self.thread_ts] = watch
        started = time.monotonic()
        await slack.deliver(question)
        try:
            await asyncio.wait_for(finished.wait(), PATIENCE)
        except TimeoutError:
            logs = "\n".join(self.rig.replica.logs[-20:])
            raise Unsound(f"No reply to {text!r}. The bot's log ends:\n{logs}") from None
        del self.rig.watchers[self.thread_ts]
        return turn

    async def ask(self, question):
        """A reply that does not open with the model's words and hold them all never came."""
        model = self.rig.model
        if model is None:
            return await self.say(question.text)
        model.questions[question.text] = question
        turn = await self.say(question.text)
        self.rig.asked += 1
        answer = model.answers.pop(question.text, "(the model was not asked)")
        opening = answer.partition(". ")[0]
        if not (turn.first_text.startswith(opening) and answer in turn.reply.visible_text):
            progress(f"  {question.text!r} got {turn.reply!r}, but the model said {answer!r}")
            turn.first_words = turn.whole = math.inf
            self.rig.strays += 1
        return turn


@asynccontextmanager
async def open_rig(site, program, *, channels=1, model=True, limits=False, socket=False, **more):
    """`limits` makes Slack enforce its rate limits. `more` are Deskhand's settings."""
    async with SlackStandIn(rate_limits=limits) as slack, SimulatedModel() as bedrock:
        rig = Rig(site, slack, bedrock if model else None, channels)
        settings = {
            "slack_bot_token": slack.bot_token,
            "slack_api_url": slack.api_url,
            "support_channels": ",".join(channel.name for channel in rig.channels),
            "managers_channel": rig.managers.name,
            "redis_url": site.redis_url,
            # Each stand-in numbers its users and channels from one.
            "namespace": f"b{slack.signing_secret[:7]}",
            "model": MODEL if model else "",
            "slack_app_token": slack.app_token if socket else "",
            "slack_signing_secret": "" if socket else slack.signing_secret,
            **more,
        }
        async with Replica(site.shop, settings, env=bedrock.env, program=program) as rig.replica:
            if not socket:
                slack.deliver_to(f"{rig.replica.url}/slack/events")
            yield rig
        if rig.strays > 1 + rig.asked * MOST_STRAYS:
            raise Unsound(f"{rig.strays} of {rig.asked} replies were not the model's answer.")


async def at_a_rate(steps, per_second):
    """Start each step on time, whether or not those before it are done. Gives their results."""
    began, tasks = time.monotonic(), []
    # A full collection stops this process for over 100 ms, which would count as the bot's delay.
    gc.disable()
    try:
        for number, step in enumerate(steps):
            await asyncio.sleep(began + number / per_second - time.monotonic())
            tasks.append(asyncio.create_task(step))
        return await asyncio.gather(*tasks)
    finally:
        gc.enable()


async def converse(rig, talks, at_once):
    """A new customer for each conversation, some at a time. Gives each one's turns."""
    room = asyncio.Semaphore(at_once)

    async def one(questions):
        async with room:
            customer = rig.customer()
            return [await customer.ask(question) for question in questions]

    return await asyncio.gather(*map(one, talks))
