"""The baseline for order tasks: LangChain's `create_agent` behind a Bolt app.

It posts each reply whole, since Slack allows few streams and the wait is timed to a reply's end.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from copy import deepcopy

import structlog
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient

from agent.models.model import Model
from bench.baseline import MODEL_CONNECTIONS
from bench.play.calls import CallLog
from bench.retail.shop import POLICY
from bench.retail.stock_tools import TOOLS, Account
from bot.standin.slack import SlackStandIn

INSTRUCTIONS = f"""\
You are the support agent of an online shop, chatting with a customer in Slack.
- The customer is already identified by their Slack profile, and your tools act on their account. \
Never ask who they are.
- Look up what you need rather than ask for it: find the order and the items from what they \
describe, and ask only if several fit. Make independent tool calls at once.
- Before you cancel, return, exchange or change anything, list the details with the refund or the \
price difference, and wait for their yes. One yes may cover several actions.
- Follow the policy below, and refuse what it does not allow. Every order is within the return \
window. A "pending" order has not shipped, and a "processed" one is on its way.
- You cannot change a payment method or the account's default address.
- State only what the policy or your tools say. Write briefly and plainly.

{POLICY}"""
_MOST_STEPS = 40


class StockDesk:
    """Has what a `Visit` uses of `BenchDesk`. Its writes need no manager."""

    def __init__(self, slack, database, model):
        self.slack, self.model, self.calls = slack, model, CallLog()
        self.calls.watch(model)
        self._database, self._accounts, self._turns = database, {}, {}
        self._agent = create_agent(
            model.chat,
            TOOLS,
            system_prompt=model.system(INSTRUCTIONS),
            context_schema=Account,
            checkpointer=InMemorySaver(),
        )

    async def receive(self, event, client):
        if "subtype" not in event:
            self._turns[event["channel"]] = asyncio.create_task(self._answer(event, client))

    async def settle(self, conversation):
        """Raises what the agent raised."""
        said = [message for message in self.slack.messages if message.channel.id == conversation]
        if said and not said[-1].from_bot:  # Bolt acknowledges before it calls the listener
            await self.slack.until(lambda: conversation in self._turns)
        if turn := self._turns.pop(conversation, None):
            await turn

    def cards(self, user):
        return []

    async def approve(self, user):
        pass

    async def ledger(self, user):
        return self._accounts[user.id].writes if user.id in self._accounts else []

    async def _answer(self, event, client):
        channel, user = event["channel"], event["user"]
        structlog.contextvars.bind_contextvars(thread=channel)
        if user not in self._accounts:
            profile = (await client.users_info(user=user))["user"]["profile"]
            self._accounts[user] = open_account(self._database, profile["email"])
        said = []
        async for update in self._agent.astream(
            {"messages": [("user", event["text"])]},
            {"configurable": {"thread_id": channel}, "recursion_limit": _MOST_STEPS},
            context=self._accounts[user],
            stream_mode="updates",
        ):
            said += [message.text for message in update.get("model", {}).get("messages", ())]
        await client.chat_postMessage(channel=channel, text="\n\n".join(filter(None, said)) or "…")


def open_account(database, email):
    user = next(user for user in database["users"].values() if user["email"] == email)
    orders = {id: deepcopy(database["orders"][id]) for id in user["orders"]}
    return Account(database["products"], user, orders)


@asynccontextmanager
async def open_stock_desk(database, shop, redis_url, namespace, model, deadline, *, limits=False):
    """After `database`, the arguments of `open_bench_desk`. It needs no shop files and no Redis."""
    # Bedrock's client blocks, and the loop's own executor has only a few threads.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MODEL_CONNECTIONS))
    async with SlackStandIn(rate_limits=limits) as slack:
        # Opened as Deskhand opens it, for the same options and the same rule for a cache point.
        desk = StockDesk(slack, database, Model.open(model, deadline=deadline))
        retries = [AsyncRateLimitErrorRetryHandler(500)]
        client = AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=retries)
        app = AsyncApp(client=client, request_verification_enabled=False)
        app.event("message")(desk.receive)
        socket = AsyncSocketModeHandler(app, slack.app_token)
        await socket.connect_async()
        try:
            await slack.until(lambda: slack.connections)
            yield desk
        finally:
            await socket.close_async()
