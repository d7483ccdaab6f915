"""A desk that many customers use at once, with a manager who approves everything."""

import asyncio
import tempfile
from contextlib import asynccontextmanager

from bench.play.calls import CallLog
from bot.queue.lanes import Lanes
from bot.standin.slack import SlackStandIn
from tests.desk import Harness
from tools.ledger.export import as_dict

# These win over the shop's own settings, so that nothing can reach a real store, payment or inbox.
SEALED = {
    "payout": "manual",
    "shopify_shop": "",
    "shopify_client_id": "",
    "shopify_client_secret": "",
    "shopify_access_token": "",
    "stripe_api_key": "",
    "smtp_url": "",
    "mail_from": "",
    "knowledge_base_id": "",
    "router_model": "",
    "suggestion_model": "",
    "customer_channels": (),
    "managers": (),
    "staff": (),
}
_UNLIMITED = dict.fromkeys(("messages_per_hour", "tokens_per_day"), 10**9)
_A_WEEK_IN_MINUTES = 7 * 24 * 60
_CALLS_IN_A_TURN = 8


class BenchDesk:
    def __init__(self, harness, deadline):
        self.harness, self.slack = harness, harness.slack
        self.calls = CallLog()
        self._lanes = Lanes(harness.desk.redis, harness.desk.namespace)
        self._patience = deadline * _CALLS_IN_A_TURN
        self.model = harness.desk.models.answer
        if self.model:
            self.calls.watch(self.model)

    async def settle(self, conversation):
        """Wait until nothing is left to do but other customers' turns."""
        own, pause = f"in:{conversation}", 0.02
        async with asyncio.timeout(self._patience):
            while any(
                lane == own or not lane.startswith("in:") for lane in await self._lanes.busy_names()
            ):
                await asyncio.sleep(pause)
                pause = min(pause * 1.5, 1)  # dozens of customers may wait for minutes

    def cards(self, user):
        return [card for card in self.harness.cards() if user.mention in card.visible_text]

    async def approve(self, user):
        for card in self.cards(user):
            if any(button.label == "Approve" for button in card.buttons):
                await self.slack.click(self.harness.maya, card, "Approve")

    async def ledger(self, user):
        entries = [as_dict(request) async for request in self.harness.desk.ledger.all()]
        return [entry for entry in entries if entry["requested_by"] == user.id]


@asynccontextmanager
async def open_bench_desk(shop, redis_url, namespace, model, deadline, *, limits=False, **settings):
    with tempfile.TemporaryDirectory() as state:
        async with SlackStandIn(rate_limits=limits) as slack:
            harness = Harness(slack, shop, redis_url, namespace)
            try:
                await harness.start(
                    **SEALED,
                    **_UNLIMITED,
                    **settings,
                    remind_after_minutes=_A_WEEK_IN_MINUTES,
                    state_dir=state,
                    model=model,
                    model_deadline=deadline,
                )
                yield BenchDesk(harness, deadline)
            finally:
                await harness.stop()
