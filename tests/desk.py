"""A whole desk for tests: the real Bolt app, graphs and Redis, with people in a Slack stand-in."""

import shutil
from contextlib import AsyncExitStack

from bot.server.service import run_slack
from bot.settings import load_settings
from bot.standin.slack import SlackStandIn
from bot.wiring import open_desk


class Harness:
    """Jordan and Sam are customers, Maya and Noor managers, and Olu owns the workspace."""

    def __init__(self, slack: SlackStandIn, shop, redis_url, namespace):
        self.slack, self.shop = slack, shop
        self.jordan = slack.add_user("Jordan Lee")
        self.sam = slack.add_user("Sam Rivera")
        self.maya = slack.add_user("Maya Manager")
        self.noor = slack.add_user("Noor Manager")
        self.olu = slack.add_user("Olu Owner", owner=True)
        everyone = [self.jordan, self.sam, self.maya, self.noor, self.olu]
        self.support = slack.add_channel("support", everyone)
        self.managers = slack.add_channel("managers", [self.maya, self.noor], private=True)
        self.settings = {
            "slack_bot_token": slack.bot_token,
            "slack_app_token": slack.app_token,
            "slack_api_url": slack.api_url,
            "support_channels": "support",
            "managers_channel": "managers",
            "redis_url": redis_url,
            "namespace": namespace,
        }
        self._running = AsyncExitStack()

    async def start(self, **settings):
        self.settings |= settings
        enter = self._running.enter_async_context
        self.desk = await enter(open_desk(load_settings(self.shop, **self.settings)))
        self.service = await enter(run_slack(self.desk))
        return self

    async def stop(self):
        await self._running.aclose()

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)

    def own_shop(self, folder):
        """Work on a copy of the shop, for a test that changes its files. Call before `start`."""
        self.shop = shutil.copytree(self.shop, folder / "shop")
        return self.shop

    async def idle(self):
        """Wait until the desk has nothing left to do."""

        async def nothing_to_do():
            return not await self.service.bot.workers.lanes.busy()

        await self.slack.until(nothing_to_do)

    def chat(self, user=None, channel=None):
        return Chat(self, user or self.jordan, channel or self.support)

    def cards(self):
        return [m for m in self.slack.history(self.managers) if m.from_bot and not m.thread_ts]

    def told(self, user):
        """Everything that the bot has sent to this person alone, outside a conversation."""
        direct = self.slack.history(self.slack.dm(user))
        whispers = [m for m in self.slack.history(self.managers, user) if m.ephemeral]
        return "\n".join(m.visible_text for m in [*direct, *whispers] if m.from_bot)

    async def click(self, user, message, button):
        await self.slack.click(user, message, button)
        await self.idle()

    async def submit(self, user, answers):
        await self.slack.submit(user, answers)
        await self.idle()

    async def request_refund(self, order="LLM-1001", email="jordan@example.com", chat=None):
        """Take a customer through to a card, which is returned with their chat."""
        chat = chat or self.chat()
        before = len(self.cards())
        await chat.say(f"I want to return order {order}, {email}")
        if "Everything" in chat.buttons:
            await chat.click("Everything")
        await chat.say("It made my hair greasy")
        await chat.say("yes")
        [card] = self.cards()[before:]
        return chat, card


class Chat:
    """One person in one thread. Each step returns what they have newly seen, as text."""

    def __init__(self, harness, user, channel, thread_ts=None):
        self.harness, self.user, self.channel, self.thread_ts = harness, user, channel, thread_ts
        self.new = []

    def joined_by(self, user):
        return Chat(self.harness, user, self.channel, self.thread_ts)

    @property
    def seen(self):
        thread = self.harness.slack.thread(self.channel, self.thread_ts, self.user)
        return [message for message in thread if message.from_bot]

    @property
    def public(self):
        """All that the bot has said here for everyone to read, buttons included."""
        return "\n".join(repr(message) for message in self.seen if not message.ephemeral)

    @property
    def buttons(self):
        return [button.label for message in self.new for button in message.buttons]

    async def send(self, text, files=None):
        """Without waiting for a reply."""
        message = await self.harness.slack.say(self.user, self.channel, text, self.thread_ts, files)
        self.thread_ts = self.thread_ts or message.ts
        return message

    async def say(self, text, files=None):
        return await self._after(self.send(text, files))

    async def click(self, label):
        message = next(m for m in reversed(self.seen) if label in [b.label for b in m.buttons])
        return await self._after(self.harness.slack.click(self.user, message, label))

    async def submit(self, answers):
        return await self._after(self.harness.slack.submit(self.user, answers))

    async def _after(self, step):
        before = len(self.seen) if self.thread_ts else 0
        await step
        await self.harness.idle()
        self.new = self.seen[before:]
        return "\n".join(message.visible_text for message in self.new)
