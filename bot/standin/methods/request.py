"""One call's arguments, and the look-ups that every method shares."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from bot.standin.content import Json
from bot.standin.errors import ApiError
from bot.standin.model import Channel, User
from bot.standin.workspace import WorkspaceState

T = TypeVar("T")

SCOPE_FAMILY = {"public": "channels", "private": "groups", "im": "im"}


@dataclass
class ApiRequest:
    workspace: WorkspaceState
    args: Json
    page_limit: int

    def text(self, name: str) -> str:
        return str(self.args.get(name) or "")

    def required(self, name: str) -> str:
        if not self.text(name):
            raise ApiError("invalid_arguments", f"missing required field: {name}")
        return self.text(name)

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("1", "true")

    def structure(self, name: str) -> Any:
        """An argument that is JSON in a JSON body and a string of JSON in a form."""
        value = self.args.get(name)
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise ApiError("invalid_arguments", f"{name} is not JSON") from None

    def needs(self, scope: str) -> None:
        if scope not in self.workspace.scopes:
            provided = ",".join(sorted(self.workspace.scopes))
            raise ApiError("missing_scope", needed=scope, provided=provided)

    def user(self, name: str = "user") -> User:
        if user := self.workspace.users.get(self.required(name)):
            return user
        raise ApiError("user_not_found")

    def channel(self, name: str = "channel") -> Channel:
        """A private channel that the bot is not in looks like one that does not exist."""
        channel = self.workspace.channels.get(self.required(name))
        if channel and (channel.kind == "public" or self.workspace.bot.id in channel.members):
            return channel
        raise ApiError("channel_not_found")

    def joined_channel(self, name: str = "channel") -> Channel:
        channel = self.channel(name)
        if self.workspace.bot.id not in channel.members:
            raise ApiError("not_in_channel")
        return channel

    def page(self, key: str, items: Sequence[T], wire: Callable[[T], object]) -> Json:
        cursor = self.text("cursor") or "offset:0"
        if not cursor.removeprefix("offset:").isdecimal():
            raise ApiError("invalid_cursor")
        start = int(cursor.removeprefix("offset:"))
        end = start + min(int(self.text("limit") or 100), self.page_limit)
        more = end < len(items)
        return {
            key: [wire(item) for item in items[start:end]],
            "has_more": more,
            "response_metadata": {"next_cursor": f"offset:{end}" if more else ""},
        }


Method = Callable[[ApiRequest], Json]
