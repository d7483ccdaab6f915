"""A worker that has lost its lease still drives a refund's graph, beside its successor."""

import asyncio
import itertools
from zoneinfo import ZoneInfo

import pytest

from agent.approval import ApprovalGraph
from agent.checkpoints.threads import open_threads
from agent.wording import Wording
from tests.tools.desk import Bank, Desk, an_order

SAVER_CALLS = ("aget_tuple", "aput", "aput_writes", "adelete_thread")


class Listener:
    def __init__(self):
        self.news = set()

    async def show_managers(self, refund):
        pass

    async def tell_customer(self, refund, news, neutral):
        self.news.add((refund.id, news))


def interrupt_call(patch, saver, number, rival):
    """Runs `rival` just before the saver's call with this number. The event says that it ran."""
    calls, happened = itertools.count(), asyncio.Event()
    for name in SAVER_CALLS:

        async def call(*arguments, method=getattr(saver, name), **named):  # noqa: B008
            if next(calls) == number:
                await rival()
                happened.set()
            return await method(*arguments, **named)

        patch.setattr(saver, name, call)
    return happened


@pytest.mark.parametrize("approved", [False, True], ids=["pending", "approved"])
@pytest.mark.parametrize("rival_does", ["delete", "drive", "restart"])
async def test_a_refund_goes_on_whenever_a_rival_changes_its_checkpoint(
    any_redis_url, redis, namespace, approved, rival_does
):
    desk, listener = Desk(redis, namespace, Bank()), Listener()
    async with (
        open_threads(any_redis_url, redis, namespace) as threads,
        open_threads(any_redis_url, redis, namespace) as theirs,
    ):
        parts = (desk.ledger, desk.requests, Wording("Shop", ZoneInfo("UTC"), {}))
        graph, rival_graph = ApprovalGraph(*parts, threads), ApprovalGraph(*parts, theirs)
        for step in itertools.count():
            desk.store.put(an_order(number=f"B-{2000 + step}"))
            refund = await desk.request(number=f"B-{2000 + step}")
            thread = f"refund-{refund.id}"
            await graph.drive(refund.id, listener)
            if approved:
                await desk.requests.approve("maria", refund.id, refund.version)

            async def rival(refund=refund, thread=thread):
                if rival_does != "drive":
                    await theirs.delete(thread)
                if rival_does != "delete":
                    await rival_graph.drive(refund.id, listener)

            with pytest.MonkeyPatch.context() as patch:
                happened = interrupt_call(patch, threads.saver, step, rival)
                await graph.drive(refund.id, listener)
            if not approved:
                await desk.requests.approve("maria", refund.id, refund.version)
                await graph.drive(refund.id, listener)

            assert len(desk.bank.payments) == step + 1
            assert any(id == refund.id and "has been paid" in news for id, news in listener.news)
            assert await threads.peek(thread) is None
            if not happened.is_set():
                break
    assert step > 5
