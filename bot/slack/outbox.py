"""Delivers posts to Slack, once each, however long it takes.

Slack has no idempotency key. The lease is the record of intent: on any attempt after the first,
the post's id is looked for in Slack before it is sent again.
"""

import contextlib
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, cast

import aiohttp
from redis.asyncio import Redis
from slack_sdk.errors import SlackClientError

from bot.queue.lanes import HELD, REMEMBER_SECONDS, Batch, Lease
from bot.queue.workers import Later, Workers
from bot.slack import blocks
from bot.slack.alerts import Alerts
from bot.slack.api import Json, RateLimited, SlackRefused, SlackUnreachable
from bot.slack.posts import Post, card_key, is_for_managers, link_key, quoting_key
from bot.slack.workspace import Workspace

EVENT_TYPE = "deskhand_message"
LINK_SECONDS = 30 * 24 * 3600
_LONGEST_PAUSE = 60.0
_MOST_LOOKED_AT = 1000
_NO_PLACE = {"channel_not_found", "not_in_channel", "user_not_in_channel", "is_archived"}
# Someone can put these right, so the post waits for them.
_MENDABLE = {"invalid_auth", "token_expired", "token_revoked", "missing_scope", "not_in_channel"}
_BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long"}
_NOT_OURS_TO_EDIT = {"message_not_found", "cant_update_message"}
_GONE = {"thread_not_found", "message_not_found", "file_not_found", "file_deleted"}
_CHANNEL_IS_OPEN = (
    ":warning: The managers channel is no longer private, or is shared outside. Cards wait until "
    "that is undone, or `DESKHAND_MANAGERS_CHANNEL` names another."
)


class _Hushed(Exception):
    """Staff took the conversation over while this post was waiting."""


class Outbox:
    patience = 3000  # about two days at the longest pause

    def __init__(
        self, workspace: Workspace, workers: Workers, redis: Redis, namespace: str, alerts: Alerts
    ) -> None:
        self.workspace = workspace
        self.redis = redis
        self.namespace = namespace
        self._workers = workers
        self._alerts = alerts

    async def handle(self, lease: Lease) -> None:
        delivery, batch = _PostDelivery(self, lease), Batch()
        pause = min(2.0 ** min(lease.attempt - 1, 10), _LONGEST_PAUSE)
        try:
            if delivery.for_managers and not await self.workspace.managers_channel_is_closed():
                await self._alerts.tell(f"open:{self.workspace.managers_channel}", _CHANNEL_IS_OPEN)
                raise Later(pause)
            await delivery.run(batch)
        except _Hushed:
            pass
        except SlackUnreachable:
            raise Later(pause) from None
        except SlackRefused as refusal:
            if refusal.error in _MENDABLE:
                raise Later(pause) from None
            raise
        await self._workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        batch = Batch()
        # An alert that cannot be delivered must not raise another.
        quietly = lease.entries[0].id.startswith("out:alert")
        self._alerts.set_aside(batch, lease, reference, cause, quietly=quietly)
        await self._workers.commit(lease, batch)


class _PostDelivery:
    def __init__(self, outbox: Outbox, lease: Lease) -> None:
        self._outbox = outbox
        self._api = outbox.workspace.api
        self._lease = lease
        self._id = lease.entries[0].id.removeprefix("out:")
        self._post = cast(Post, dict(lease.entries[0].payload))
        self.for_managers = is_for_managers(self._post)
        if self.for_managers:
            # The setting may have changed since the post was queued.
            self._post["channel"] = outbox.workspace.managers_channel

    async def run(self, batch: Batch) -> None:
        post = self._post
        card = await self._where(post["under"]) if "under" in post else None
        if card and card[0] == post["channel"]:
            post["thread_ts"] = card[1]
        for thread_ts in post.get("elsewhere", ()):
            await self._tidy(thread_ts)
        if "file" in post:
            await self._copy_file()
        elif "only_for" in post:
            await self._whisper()
        elif "erase" in post:
            await self._erase_card(batch)
        elif "card" in post:
            await self._show_card(batch)
        else:
            await self._post_once()
        await self._outlast_status()

    async def _post_once(self) -> tuple[str, str]:
        post = self._post
        if "stream" in post:
            with contextlib.suppress(SlackRefused):
                return await self._complete_stream(post["stream"]["ts"])
        if self._lease.attempt > 1 or post.get("maybe_streamed"):
            ours = await self._own_messages()
            if copies := self._copies(ours):
                return post["channel"], copies[0]
            orphans = _orphans(ours)
            if orphans and post.get("maybe_streamed"):
                return await self._complete_stream(orphans[-1]["ts"])
        return await self._post_anew()

    async def _post_anew(self) -> tuple[str, str]:
        post = self._post
        if not post["blocks"]:
            return post["channel"], ""
        place = {"thread_ts": post.get("thread_ts"), "reply_broadcast": post.get("broadcast")}
        sent = await self._send("chat.postMessage", **(place if "thread_ts" in post else {}))
        if self._lease.ran_out:
            return sent["channel"], await self._give_way_to_earlier(sent["channel"], sent["ts"])
        return sent["channel"], sent["ts"]

    async def _give_way_to_earlier(self, channel: str, ts: str) -> str:
        """A worker that took over during a stall may have posted it too. The first copy stays."""
        held = HELD.set(None)  # taking back its own post needs no lease
        try:
            # An alert's id comes again once the lane has forgotten it.
            oldest = Decimal(ts) - REMEMBER_SECONDS
            copies = self._copies(await self._own_messages())
            first = min([ts, *(each for each in copies if Decimal(each) > oldest)], key=Decimal)
            if first != ts:
                await self._api.read("chat.delete", channel=channel, ts=ts)
        except (SlackRefused, SlackUnreachable):
            return ts
        finally:
            HELD.reset(held)
        return first

    def _copies(self, ours: list[Json]) -> list[str]:
        """The ts of each message that is this post."""
        payloads = {m["ts"]: m.get("metadata", {}).get("event_payload", {}) for m in ours}
        return [ts for ts, payload in payloads.items() if payload.get("id") == self._id]

    async def _complete_stream(self, ts: str) -> tuple[str, str]:
        post = self._post
        stop: Json = {"channel": post["channel"], "ts": ts, "metadata": self._metadata()}
        if (stream := post.get("stream")) and "rest" in stream and self._lease.attempt == 1:
            ending = {"markdown_text": stream["rest"] or None, "blocks": stream["footer"] or None}
            with contextlib.suppress(SlackRefused):
                await self._call("chat.stopStream", **stop, **ending)
                return post["channel"], ts
        post.pop("hush", None)
        if post["blocks"]:
            # The id says that a post is complete, so it goes on with the edit.
            del stop["metadata"]
            # Slack will not put sections in the place of a message that is all rich text.
            stop["blocks"] = [blocks.context("…")]
        with contextlib.suppress(SlackRefused):
            await self._call("chat.stopStream", **stop)
        try:
            if post["blocks"]:
                await self._send("chat.update", ts=ts)
        except SlackRefused as refusal:
            if refusal.error != "block_mismatch":
                raise
            # The stream had been stopped already, by Slack's own time limit for instance.
            await self._call("chat.delete", channel=post["channel"], ts=ts)
            return await self._post_anew()
        return post["channel"], ts

    async def _tidy(self, thread_ts: str) -> None:
        """Remove what a dead worker had begun under a message that this post also answers."""
        channel = self._post["channel"]
        with contextlib.suppress(SlackRefused):
            for orphan in _orphans(await self._own_messages(thread_ts)):
                with contextlib.suppress(SlackRefused):
                    await self._call("chat.stopStream", channel=channel, ts=orphan["ts"])
                await self._call("chat.delete", channel=channel, ts=orphan["ts"])
        await self._api.clear_status(channel, thread_ts)

    async def _outlast_status(self) -> None:
        """A status may land after the reply. Under this lease, even a crash leaves none up."""
        place = self._post["channel"], self._post.get("thread_ts", "")
        is_reply = "answers" in self._post and "thread_ts" in self._post
        # Completing a stream that is already there does not clear a status, as a post does.
        taken_over = self._lease.attempt > 1 or self._post.get("maybe_streamed")
        if is_reply and (taken_over or self._api.is_setting_status(*place)):
            await self._api.clear_status(*place)

    async def _show_card(self, batch: Batch) -> None:
        post, namespace = self._post, self._outbox.namespace
        where = await self._where(post["card"])
        if where and self.for_managers and where[0] != post["channel"]:
            await self._retire(*where)
            where = None
        if where:
            post["channel"] = where[0]
            try:
                await self._send("chat.update", ts=where[1])
            except SlackRefused as refusal:
                if refusal.error not in _NOT_OURS_TO_EDIT:
                    raise
                where = None
        if not where and post.get("edit_only"):
            return
        channel, ts = where or await self._post_once()
        expiry = ("EX", post["keep"]) if "keep" in post else ()
        batch.run("SET", card_key(namespace, post["card"]), f"{channel} {ts}", *expiry)
        if "quotes" in post:
            quoting = quoting_key(namespace, post["quotes"])
            batch.run("SADD", quoting, f"{post['card']} {channel} {ts}")
        if "replies_to" in post:
            link = link_key(namespace, channel, ts)
            batch.run("SET", link, post["replies_to"], "EX", LINK_SECONDS)

    async def _erase_card(self, batch: Batch) -> None:
        post, namespace = self._post, self._outbox.namespace
        place = (post["channel"], post["erase"]) if post["erase"] else None
        if not (place := place or await self._where(post["card"])):
            return
        post["channel"], ts = place
        only = post.get("erase_only")
        if only != "card":
            await self._empty_thread(ts)
        if only != "thread":
            with _unless_gone():
                await self._send("chat.update", ts=ts)
            batch.run("DEL", card_key(namespace, post["card"]), link_key(namespace, *place))
        batch.run("SREM", quoting_key(namespace, post["quotes"]), " ".join((post["card"], *place)))

    async def _empty_thread(self, ts: str) -> None:
        with _unless_gone():
            for message in await self._own_messages(ts):
                for file in message.get("files", ()):
                    with _unless_gone():
                        await self._api.read("files.delete", file=file["id"])
                if message["ts"] != ts:
                    with _unless_gone():
                        channel = self._post["channel"]
                        await self._call("chat.delete", channel=channel, ts=message["ts"])

    async def _retire(self, channel: str, ts: str) -> None:
        """Empty a card in the managers' former channel, if the bot is still in that."""
        words = f"This card has moved to <#{self._post['channel']}>."
        with contextlib.suppress(SlackRefused):
            content = {"text": words, "blocks": [blocks.context(words)]}
            await self._call("chat.update", channel=channel, ts=ts, **content)

    async def _whisper(self) -> None:
        post = self._post
        try:
            user, thread_ts = post["only_for"], post.get("thread_ts")
            await self._send("chat.postEphemeral", user=user, thread_ts=thread_ts)
        except SlackRefused as refusal:
            if refusal.error not in _NO_PLACE:
                raise
            post["channel"] = post["only_for"]
            post.pop("thread_ts", None)
            await self._post_once()

    async def _copy_file(self) -> None:
        post = self._post
        try:
            file, content = await self._api.download(post["file"])
        except SlackRefused:
            await self._post_once()  # its text says that there was a file
            return
        if self._lease.attempt > 1:
            copies = (f for m in await self._own_messages() for f in m.get("files", ()))
            if any(post["file"] in copy.get("title", "") for copy in copies):
                return
        self._lease.ensure()
        try:
            await self._api.client.files_upload_v2(
                channel=post["channel"],
                thread_ts=post.get("thread_ts"),
                filename=file.get("name", "photo"),
                title=f"{file.get('name', 'Photo')} ({post['file']})",
                file=content,
            )
        except (SlackClientError, aiohttp.ClientError, TimeoutError) as error:
            if self._lease.attempt < 5:
                raise SlackUnreachable(type(error).__name__) from None
            await self._post_once()

    async def _send(self, method: str, **arguments: Any) -> Json:
        post = self._post
        content = {"channel": post["channel"], "text": post["text"], **arguments}
        if method != "chat.postEphemeral":
            content["metadata"] = self._metadata()
        if method == "chat.postMessage":
            content |= {"unfurl_links": False, "unfurl_media": False}
        try:
            return await self._call(method, blocks=post["blocks"], **content)
        except SlackRefused as refusal:
            if refusal.error not in _BAD_BLOCKS:
                raise
        if (shorter := blocks.shortened(post["blocks"])) != post["blocks"]:
            with contextlib.suppress(SlackRefused):
                return await self._call(method, blocks=shorter, **content)
        return await self._call(method, **content)

    async def _call(self, method: str, **arguments: Any) -> Json:
        hush = self._post.get("hush") if method != "chat.stopStream" else None
        while True:
            async with self._api.turn_for(method, arguments["channel"]):
                if hush and await self._outbox.redis.exists(hush):
                    raise _Hushed
                self._lease.ensure()
                with contextlib.suppress(RateLimited):
                    return await self._api.call_once(method, **arguments)

    async def _own_messages(self, thread_ts: str = "") -> list[Json]:
        post = self._post
        if post["channel"].startswith(("U", "W")):
            opened = await self._api.read("conversations.open", users=post["channel"])
            post["channel"] = opened["channel"]["id"]
        place = {"channel": post["channel"], "oldest": post.get("since")}
        method = "conversations.history"
        if thread_ts := thread_ts or post.get("thread_ts", ""):
            method, place["ts"] = "conversations.replies", thread_ts
        seen: list[Json] = []
        async for message in self._api.pages(
            method, "messages", include_all_metadata=True, **place
        ):
            seen.append(message)
            if len(seen) >= _MOST_LOOKED_AT:
                break
        return [m for m in seen if m.get("user") == self._outbox.workspace.bot_user]

    async def _where(self, card: str) -> tuple[str, str] | None:
        where = await self._outbox.redis.get(card_key(self._outbox.namespace, card))
        channel, _, ts = str(where or "").partition(" ")
        return (channel, ts) if ts else None

    def _metadata(self) -> Json:
        payload = {"id": self._id, "answers": self._post.get("answers", "")}
        return {"event_type": EVENT_TYPE, "event_payload": payload}


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except SlackRefused as refusal:
        if refusal.error not in _GONE:
            raise


def _orphans(ours: list[Json]) -> list[Json]:
    """Only a stream starts without metadata."""
    return [message for message in ours if not (message.get("metadata") or message.get("files"))]
