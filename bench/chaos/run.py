"""Starts the desk, sends the customers in wave by wave, and strikes during each wave."""

import asyncio
import contextlib
import random
import time
from collections import Counter
from dataclasses import dataclass

from redis.asyncio import Redis

from bench.chaos.disasters import Disasters, UnreliableStripe, slack_faults
from bench.chaos.judge import Judge
from bench.chaos.people import People, until
from bench.chaos.shop import model_answer, tool_runs, write_shop
from bench.chaos.story import plan_stories
from bot.queue.workers import background
from bot.standin.slack import SlackStandIn
from tests.processes import Replica
from tests.redis_servers import DURABLE, RedisServer
from tests.standins.bedrock import MODEL, Bedrock
from tools.lease import LEASE_SECONDS

SKEWS = (0, -3600, 90)  # seconds, replica by replica
_RETRY_DELAYS = (0, 6, 30)  # a tenth of Slack's
_STALLED_SECONDS = 90
_ASKING_AGAIN = 20


@dataclass(frozen=True)
class Size:
    replicas: int = 3
    messages: int = 5000
    refunds: int = 500
    rounds: int = 10  # each has every disaster once


@dataclass
class Report:
    offences: dict[str, list[str]]
    happened: Counter
    resumed_after: list[float]
    logs: list[str]


async def run_chaos(folder, size, *, seed=1, modules=False, progress=lambda line: None):
    """The seed fixes the stories and the order of disasters; the processes' timing is their own."""
    dice = random.Random(seed)
    async with contextlib.AsyncExitStack() as stack:
        enter = stack.enter_async_context
        redis = RedisServer(str(folder), modules=modules, options=DURABLE)
        redis.start()
        stack.callback(redis.kill)
        slack = await enter(SlackStandIn(retry_delays=_RETRY_DELAYS, seed=seed))
        stripe = await enter(UnreliableStripe(dice))
        bedrock = await enter(Bedrock(model_answer, word_delay=0.02))
        people = People(slack, dice)
        people.send_back = stripe.reverse
        stories = plan_stories(slack, people.support, size.messages, size.refunds, dice)
        orders = [story.order for story in stories if story.order]
        write_shop(shop := folder / "shop", orders)
        for order in orders:
            # With room to spare, so that Stripe would not be what stops a second refund.
            stripe.add_payment(order.payment, 10 * order.cents)
        settings = stripe.settings | {
            "slack_bot_token": slack.bot_token,
            "slack_app_token": slack.app_token,
            "slack_api_url": slack.api_url,
            "support_channels": ",".join(channel.name for channel in people.support),
            "managers_channel": people.managers.name,
            "redis_url": redis.url,
        }
        replicas = [_replica(n, shop, settings, bedrock) for n in range(size.replicas)]
        for replica in replicas:
            stack.push_async_callback(replica.kill)
        await asyncio.gather(*(replica.start() for replica in replicas))

        faults, disasters = slack_faults(), Disasters(slack, redis, replicas, stories, dice)
        slack.faults += faults.values()
        await enter(background(stripe.keep_settling()))
        crowd = _Crowd(slack, people)
        stack.callback(crowd.leave)
        plan = disasters.plan(size.rounds)
        for number, disaster in enumerate(plan):
            # As if a day had passed: only Deskhand's own care now prevents a second payment.
            stripe.forget_keys()
            await crowd.send_in(stories[number :: len(plan)], dice.uniform(0.3, 0.9))
            progress(f"{number + 1}/{len(plan)} {disaster.__name__}")
            await disaster()
        await crowd.see_out()

        runs = tool_runs(shop)
        offences = Judge(slack, people, stripe.refunds, runs).verdict(stories)
        progress("the ledger is lost")
        await _lose_the_ledger(redis.url, stripe, people, stories, crowd, offences)

        happened = people.tally + disasters.tally + stripe.struck + _traffic(slack, stripe, stories)
        happened.update({name: fault.struck for name, fault in faults.items()})
        happened["runs of the shop's tool"] = len(runs)
        happened["replicas that died unasked"] = sum(not r.is_running for r in replicas)
        logs = [line for replica in replicas for line in replica.logs]
        return Report(offences, happened, disasters.resumed_after, logs)


async def _lose_the_ledger(url, stripe, people, stories, crowd, offences):
    """The last act, since it leaves the cards behind: customers who were paid ask once more."""
    async with Redis.from_url(url) as redis:
        await redis.delete(*await redis.keys("*:ledger:*"))
    stripe.forget_keys()
    returns = [s for s in stories if s.order and s.order.wish == "return"]
    paid = [s for s in returns if stripe.paid(s.order.payment)][:_ASKING_AGAIN]
    people.tally["paid orders asked for again after the ledger was lost"] = len(paid)
    for story, finished in zip(paid, await crowd.ask_again(paid), strict=True):
        if stripe.paid(story.order.payment, ("succeeded", "pending")) > story.order.cents:
            offences["paid twice"].append(f"{story.order.number}, after the ledger was lost")
        elif not finished:
            offences["left in limbo"].append(f"{story.order.number}, after the ledger was lost")


def _replica(number, shop, settings, bedrock):
    """Every other one has a model, and so streams; the rest quote."""
    model = {} if number % 2 else {"model": MODEL}
    program = ("-m", "bench.chaos.skewed", str(SKEWS[number % len(SKEWS)]))
    return Replica(shop, settings | model, env=bedrock.env, program=program)


def _traffic(slack, stripe, stories):
    return Counter(f"requests: {s.order.wish}" for s in stories if s.order) + Counter(
        {
            "messages": sum(len(story.said) for story in stories),
            "refunds requested": sum(story.order is not None for story in stories),
            "refunds paid": sum(refund["status"] == "succeeded" for refund in stripe.refunds),
            "answers streamed": sum(message.streamed for message in slack.messages),
            "deliveries not acknowledged": sum(not d.acked for d in slack.deliveries),
        }
    )


class _Crowd:
    def __init__(self, slack, people):
        self._people = people
        self._playing = []
        self._last_change = time.monotonic()
        slack.listeners.append(self._note_change)

    async def send_in(self, wave, share):
        """Returns when a `share` of the wave is well under way, which is when to strike."""
        await self._until(lambda: sum(not task.done() for task in self._playing) <= len(wave) + 5)
        self._playing += [asyncio.create_task(self._people.play(story)) for story in wave]
        await self._until(lambda: sum(bool(story.said) for story in wave) >= share * len(wave))

    async def see_out(self):
        await self._until(lambda: all(task.done() for task in self._playing))
        # Long enough for a lease to run out, and whatever it held to be done a second time.
        await until(lambda: self._quiet_for > LEASE_SECONDS + 3)
        for task in self._playing:
            if task.done():
                task.result()

    async def ask_again(self, stories):
        """Whether each got as far as a payout."""
        self._last_change = time.monotonic()
        self._playing += (
            tasks := [asyncio.create_task(self._people.ask_again(s)) for s in stories]
        )
        await self._until(lambda: all(task.done() for task in tasks))
        return [task.done() and not task.exception() for task in tasks]

    def leave(self):
        for task in self._playing:
            task.cancel()

    @property
    def _quiet_for(self):
        return time.monotonic() - self._last_change

    async def _until(self, condition):
        await until(lambda: condition() or self._quiet_for > _STALLED_SECONDS)

    def _note_change(self, change, message):
        # A manager who keeps being told to try again, or reopening a form, is getting nowhere.
        if message and not message.ephemeral:
            self._last_change = time.monotonic()
