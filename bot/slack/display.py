"""What a customer sees while a turn runs: a status, and the answer as it streams.

Both are optional. When Slack's budget for them is spent, the answer is simply posted.
"""

import asyncio
from collections.abc import Awaitable, Callable

from bot.queue.lanes import Lease
from bot.slack.api import (
    SLACK_ERRORS,
    STATUS,
    SlackApi,
    SlackUnreachable,
)
from bot.slack.blocks import without_pings
from bot.slack.intake import Job, is_direct
from bot.slack.posts import OpenStream, Post


class SlackDisplay:
    def __init__(
        self,
        api: SlackApi,
        lease: Lease,
        job: Job,
        *,
        may_stream: bool,
        look_ahead: Callable[[bool], Awaitable[None]],
    ) -> None:
        """`look_ahead(may_restart)` checks the lease and raises if the turn should stop."""
        self._api = api
        self._lease = lease
        self._job = job
        self._look_ahead = look_ahead
        self._may_stream = may_stream and lease.attempt == 1
        self._status_call: asyncio.Task[None] | None = None
        self._status_overtaken = False  # the stream began while it was on its way
        self._stream_ts = ""
        self._shown = ""
        self._unsure = False  # a call's outcome is unknown

    def status(self, text: str) -> None:
        if not (self._status_call or self._stream_ts) and self._api.can_spare(
            STATUS, self._job["channel"]
        ):
            place = self._job["channel"], self._job["thread_ts"]
            self._status_call = asyncio.create_task(self._api.set_status(*place, text))

    async def stream(self, text: str) -> None:
        method = "chat.appendStream" if self._stream_ts else "chat.startStream"
        self._may_stream = self._may_stream and self._api.can_spare(method, self._job["channel"])
        if not self._may_stream:
            return
        await self._look_ahead(not self._stream_ts)
        self._status_overtaken = self.status_may_outlast_reply
        try:
            sent = await self._api.call_briefly(
                method, markdown_text=without_pings(text), **self._stream_address()
            )
        except SLACK_ERRORS as error:
            self._may_stream, self._unsure = False, isinstance(error, SlackUnreachable)
        else:
            self._stream_ts, self._shown = self._stream_ts or sent["ts"], self._shown + text

    async def before_saving(self, has_effects: bool) -> None:
        await self._look_ahead(not (has_effects or self.has_shown))

    @property
    def has_shown(self) -> bool:
        """Whether part of a reply may be standing in the thread."""
        return bool(self._stream_ts) or self._unsure or self._lease.attempt > 1

    def complete(self, post: Post, text: str, footer: list[dict[str, object]]) -> None:
        """Make a post finish whatever was streamed, rather than follow it."""
        if not self._stream_ts:
            post["maybe_streamed"] = self.has_shown
            return
        post["stream"] = OpenStream(ts=self._stream_ts)
        if text.startswith(self._shown) and not self._unsure:
            post["stream"]["rest"] = without_pings(text[len(self._shown) :])
            post["stream"]["footer"] = footer

    @property
    def status_may_outlast_reply(self) -> bool:
        on_its_way = self._status_call is not None and not self._status_call.done()
        return on_its_way or self._status_overtaken

    async def clear_status(self) -> None:
        """Slack clears a status when the bot posts, so this is for when that may not do it."""
        if self._status_call:
            await self._status_call
            await self._api.clear_status(self._job["channel"], self._job["thread_ts"])

    def _stream_address(self) -> dict[str, str]:
        job = self._job
        if self._stream_ts:
            return {"channel": job["channel"], "ts": self._stream_ts}
        address = {"channel": job["channel"], "thread_ts": job["thread_ts"]}
        if not is_direct(job["channel"]):
            address |= {"recipient_user_id": job["user"], "recipient_team_id": job["team"]}
        return address
