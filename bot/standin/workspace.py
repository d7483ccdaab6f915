"""The state of one workspace, and the only code that changes its messages."""

import itertools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from bot.standin.content import Json, pings_of
from bot.standin.markup import pings_in
from bot.standin.model import BOT_USER_ID, Channel, ChannelKind, File, Message, Ping, User, View

Change = Literal["posted", "edited", "streamed", "deleted", "status", "view"]
Listener = Callable[[Change, Message | None], None]

ALL_SCOPES = frozenset(
    {
        *("app_mentions:read", "chat:write", "commands", "im:write"),
        *("channels:history", "groups:history", "im:history", "mpim:history"),
        *("channels:read", "groups:read", "im:read", "mpim:read"),
        *("files:read", "files:write", "users:read", "users:read.email", "usergroups:read"),
    }
)


@dataclass
class Grant:
    """What a trigger_id or a response_url allows, and until when."""

    user: User
    expires: float
    uses_left: int
    channel: Channel | None = None
    message: Message | None = None


class WorkspaceState:
    def __init__(self, scopes: Iterable[str]) -> None:
        self.url = ""
        self.name = "Stand-in"
        self.scopes = set(scopes)
        self.bot = User(BOT_USER_ID, "Deskhand", is_bot=True)
        self.users = {self.bot.id: self.bot}
        self.handles = {self.bot.handle: self.bot.id}
        self.channels: dict[str, Channel] = {}
        self.files: dict[str, File] = {}
        self.modals: dict[str, list[View]] = {}
        self.homes: dict[str, View] = {}
        self.statuses: dict[tuple[str, str], str] = {}
        self.messages: list[Message] = []
        self.pings: list[Ping] = []
        self.listeners: list[Listener] = []
        self.triggers: dict[str, Grant] = {}
        self.trigger_lifetime = 3.0
        self.response_urls: dict[str, Grant] = {}
        self._serial = itertools.count(1)
        self._last_microsecond = 0

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):08d}"

    def new_ts(self) -> str:
        self._last_microsecond = max(self._last_microsecond + 1, time.time_ns() // 1000)
        return "{}.{:06d}".format(*divmod(self._last_microsecond, 1_000_000))

    def add_user(
        self,
        name: str,
        email: str | None = None,
        *,
        owner: bool = False,
        outsider: bool = False,
        id: str | None = None,
    ) -> User:
        """An outsider belongs to another team and comes in through a shared channel."""
        user = User(id or self.new_id("U"), name, email, owner, outsider)
        self.users[user.id] = user
        self.handles[user.handle] = user.id
        return user

    def add_channel(
        self,
        name: str,
        members: Iterable[User] = (),
        *,
        private: bool = False,
        shared: bool = False,
        with_bot: bool = True,
        id: str | None = None,
    ) -> Channel:
        ids = {user.id for user in members} | ({self.bot.id} if with_bot else set())
        kind: ChannelKind = "private" if private else "public"
        channel = Channel(id or self.new_id("C"), name, kind, ids, shared)
        self.channels[channel.id] = channel
        return channel

    def dm(self, user: User) -> Channel:
        """The direct messages between this person and the bot."""
        id = f"D{user.id[1:]}"
        if id not in self.channels:
            self.channels[id] = Channel(id, user.handle, "im", {user.id, self.bot.id})
        return self.channels[id]

    def add_file(self, owner: User, name: str, content: bytes) -> File:
        id = self.new_id("F")
        url = f"{self.url}/files-pri/{id}/{quote(name, safe='')}"
        self.files[id] = File(id, name, owner, url, content)
        return self.files[id]

    def new_view(self, user: User, definition: Json) -> View:
        return View(self.new_id("V"), user, definition, self.new_ts())

    def permalink(self, message: Message) -> str:
        channel = message.channel.id
        link = f"{self.url}/archives/{channel}/p{message.ts.replace('.', '')}"
        return f"{link}?thread_ts={message.thread_ts}&cid={channel}" if message.thread_ts else link

    def post(
        self, channel: Channel, user: User, thread_ts: str | None = None, **fields: Any
    ) -> Message:
        # Slack files a reply to a reply under its parent, and one to nothing in the channel.
        parent = channel.by_ts.get(thread_ts or "")
        thread_ts = (parent.thread_ts or parent.ts) if parent else None
        message = Message(channel, self.new_ts(), user, thread_ts=thread_ts, **fields)
        self._siblings(message).append(message)
        self.messages.append(message)
        if not message.ephemeral:
            channel.by_ts[message.ts] = message
            if user is self.bot:
                self.statuses.pop((channel.id, thread_ts or ""), None)
        self.changed("posted", message)
        return message

    def delete(self, message: Message) -> None:
        if not message.deleted:
            message.deleted = True
            self._siblings(message).remove(message)
            message.channel.by_ts.pop(message.ts, None)
            self.changed("deleted", message)

    def changed(self, change: Change, message: Message | None = None) -> None:
        if message and message.from_bot and not message.ephemeral:
            self._record_pings(message)
        for listener in self.listeners:
            listener(change, message)

    def _record_pings(self, message: Message) -> None:
        if targets := pings_in(message.text, bare=False) + pings_of(message.blocks):
            fresh = [target for target in dict.fromkeys(targets) if target not in message.pinged]
            message.pinged += fresh
            self.pings += [Ping(target, message) for target in fresh]

    @staticmethod
    def _siblings(message: Message) -> list[Message]:
        if message.thread_ts:
            return message.channel.replies.setdefault(message.thread_ts, [])
        return message.channel.top_level
