"""What goes wrong: steadily in Slack and Stripe, and now and then to a whole process."""

import asyncio
import contextlib
import signal
import time
from collections import Counter

from bench.chaos.judge import waiting_for_answers
from bench.chaos.people import until
from bot.standin.faults import Fault
from tests.standins.stripe import Stripe
from tools.lease import LEASE_SECONDS

_PAYOUT_FAULTS = ("timeout", "cut", "fail", "pending", "error", "throttle")
_REDIS_AWAY_SECONDS = 2.5
_LONGEST_WATCH = 60


class UnreliableStripe(Stripe):
    def __init__(self, dice):
        super().__init__()
        self.struck = Counter()
        self.script = list(_PAYOUT_FAULTS[:4])
        self.otherwise = lambda: dice.choice(_PAYOUT_FAULTS) if dice.random() < 0.25 else None

    def add_refund(self, *details):
        refund = super().add_refund(*details)
        refund["at"] = time.monotonic()
        return refund

    async def keep_settling(self):
        while True:
            await asyncio.sleep(3)
            self.settle()

    def _next_fault(self):
        if fault := super()._next_fault():
            self.struck[f"payouts: {fault}"] += 1
        return fault


def slack_faults():
    def is_a_post(call):
        return call.method.startswith("chat.")

    return {
        "Slack calls accepted, then cut off": Fault(
            "*", cut=True, chance=0.04, times=None, when=is_a_post
        ),
        "Slack 429s": Fault("*", status=429, chance=0.01, times=None),
        "Slack 500s": Fault("*", status=500, chance=0.02, times=None),
        "slow Slack calls": Fault("*", delay=0.4, chance=0.03, times=None),
    }


class Disasters:
    """Each returns once it is over."""

    def __init__(self, slack, redis, replicas, stories, dice):
        self._slack, self._redis, self._replicas = slack, redis, replicas
        self._stories, self._dice = stories, dice
        self.tally = Counter()
        self.resumed_after = []

    def plan(self, rounds):
        kinds = [self.kill_replica, self.freeze_replica, self.kill_redis, self.drop_sockets]
        return [kind for _ in range(rounds) for kind in self._dice.sample(kinds, len(kinds))]

    async def kill_replica(self):
        self.tally["replicas killed"] += 1
        victim = self._dice.choice(self._replicas)
        victim.signal(signal.SIGKILL)
        await self._time_the_backlog()
        await victim.wait()
        await start_like_a_supervisor(victim)

    async def freeze_replica(self):
        self.tally["replicas frozen past their leases"] += 1
        victim = self._dice.choice(self._replicas)
        victim.signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(LEASE_SECONDS + self._dice.uniform(1.5, 3))
        finally:
            victim.signal(signal.SIGCONT)

    async def kill_redis(self):
        self.tally["Redis killed"] += 1
        self._redis.kill()
        await asyncio.sleep(self._dice.uniform(0, _REDIS_AWAY_SECONDS))
        await asyncio.to_thread(self._redis.start)

    async def drop_sockets(self):
        self.tally["all sockets dropped"] += 1
        if self._dice.random() < 0.3:
            await self._slack.disconnect()
        else:
            self._slack.drop_sockets()

    async def _time_the_backlog(self):
        """Until the survivors have answered all that was waiting, whoever was holding it."""
        began, waiting = time.monotonic(), waiting_for_answers(self._slack, self._stories)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WATCH if len(self._replicas) > 1 else 0):
                await until(lambda: all(s.is_answered(self._slack, said) for s, said in waiting))
        if waiting and len(self._replicas) > 1:
            self.resumed_after.append(time.monotonic() - began)


async def start_like_a_supervisor(replica):
    """A start may meet three of Slack's failures in a row, and then gives up."""
    for _ in range(2):
        with contextlib.suppress(RuntimeError):
            return await replica.start()
    return await replica.start()
