"""Picks up the messages that were sent while no replica could take them."""

import contextlib
import secrets
from collections.abc import Awaitable, Callable

from bot.queue.lanes import REMEMBER_SECONDS, Batch, Lease
from bot.queue.workers import Later
from bot.slack.api import Json, SlackRefused, SlackUnreachable
from bot.slack.intake import Intake
from bot.support.slack_bot import SlackBot

# Further back, a message that was answered might no longer be remembered as such.
_FURTHEST_BACK = REMEMBER_SECONDS - 24 * 3600
_GAP_SECONDS = 5
# Covers a socket that was dead before anyone noticed, and Slack's clock against Redis's.
_MARGIN_SECONDS = 120
_ACTIVE_SECONDS = 7 * 24 * 3600
_MOST_THREADS = 500


class CatchUp:
    patience = 50

    def __init__(
        self, bot: SlackBot, intake: Intake, is_listening: Callable[[], Awaitable[bool]]
    ) -> None:
        self._bot = bot
        self._intake = intake
        self._is_listening = is_listening
        self._may_have_missed = True

    def suspect(self) -> None:
        """Note that this replica may have missed something."""
        self._may_have_missed = True

    async def beat(self) -> None:
        """Record that someone is listening, and plan a catch-up if there has been a gap."""
        if not await self._is_listening():
            self._may_have_missed = True
            return
        bot, key = self._bot, self._bot.key("listening")
        async with bot.desk.redis.pipeline(transaction=False) as pipe:
            pipe.time()
            pipe.hmget(key, "first", "last")
            (seconds, micros), (first, last) = await pipe.execute()
        now, batch = seconds + micros / 1e6, Batch()
        if last and float(last) > now + _GAP_SECONDS:
            # Redis's clock has gone back, so only Slack's can say when someone last listened.
            first = min(float(first), now)
            last = await bot.workers.lanes.newest_message() or first
            batch.run("HSET", key, "first", first)
            self.suspect()
        batch.run("HSETNX", key, "first", now)
        batch.run("HSET", key, "last", now)
        suspected, self._may_have_missed = self._may_have_missed, False
        if last and (suspected or now - float(last) > _GAP_SECONDS):
            since = max(float(last) - _MARGIN_SECONDS, float(first), now - _FURTHEST_BACK)
            batch.append("catch_up:all", secrets.token_hex(8), {"since": since})
        try:
            await bot.workers.push(batch)
        except BaseException:
            self._may_have_missed = True
            raise

    async def trim(self) -> None:
        now = (await self._bot.desk.ledger.now()).timestamp()
        await self._bot.desk.redis.zremrangebyscore(
            self._bot.key("active"), "-inf", now - _ACTIVE_SECONDS
        )

    async def handle(self, lease: Lease) -> None:
        since = min(entry.payload["since"] for entry in lease.entries)
        try:
            await self._read_everything(f"{since:.6f}")
        except SlackUnreachable:
            raise Later(5) from None
        await self._bot.workers.commit(lease, Batch(), len(lease.entries))

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        self._bot.alerts.set_aside(batch := Batch(), lease, reference, cause)
        await self._bot.workers.commit(lease, batch)

    async def _read_everything(self, oldest: str) -> None:
        """The likeliest places first, since Slack allows only so many readings a minute."""
        bot, workspace = self._bot, self._bot.workspace
        active = await bot.desk.redis.zrevrange(bot.key("active"), 0, _MOST_THREADS - 1)
        threads = [tuple(str(member).split()) for member in active]
        read: set[tuple[str, ...]] = set()
        for channel in sorted(workspace.support_channels):
            await self._read_channel(channel, oldest, read)
        for channel, ts in threads:
            if channel.startswith("D"):
                await self._read_channel(channel, oldest, read)
            await self._read_thread(channel, ts, oldest, read)
        joined = workspace.api.pages(
            "users.conversations", "channels", types="public_channel,private_channel,im"
        )
        for channel in [channel["id"] async for channel in joined]:
            await self._read_channel(channel, oldest, read)

    async def _read_channel(self, channel: str, oldest: str, read: set[tuple[str, ...]]) -> None:
        if (channel,) not in read:
            read.add((channel,))
            for message in await self._take("conversations.history", channel, oldest=oldest):
                if message.get("reply_count"):
                    await self._read_thread(channel, message["ts"], oldest, read)

    async def _read_thread(
        self, channel: str, ts: str, oldest: str, read: set[tuple[str, ...]]
    ) -> None:
        if (channel, ts) not in read:
            read.add((channel, ts))
            await self._take("conversations.replies", channel, oldest=oldest, ts=ts)

    async def _take(self, method: str, channel: str, oldest: str, **place: str) -> list[Json]:
        pages = self._bot.workspace.api.pages(
            method, "messages", channel=channel, oldest=oldest, **place
        )
        messages: list[Json] = []
        with contextlib.suppress(SlackRefused):
            # A thread's first message comes back however old it is.
            messages = [message async for message in pages if float(message["ts"]) > float(oldest)]
        for message in sorted(messages, key=lambda message: float(message["ts"])):
            # Left to the sweep, so that a staff reply further down is stored before the bot speaks.
            await self._intake.take({**message, "channel": channel}, at_once=False)
        return messages
