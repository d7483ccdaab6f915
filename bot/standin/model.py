"""What a workspace holds. These objects are live: a message changes when the app edits it."""

import mimetypes
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from bot.standin.content import Json, ShownButton, buttons_in, text_of
from bot.standin.markup import as_read

TEAM_ID = "T0SHOP"
OTHER_TEAM_ID = "T0OTHER"
APP_ID = "A0DESKHAND"
BOT_ID = "B0DESKHAND"
BOT_USER_ID = "U0DESKHAND"

ChannelKind = Literal["public", "private", "im"]


@dataclass(eq=False)
class User:
    id: str
    name: str
    email: str | None = None
    owner: bool = False
    outsider: bool = False
    is_bot: bool = False
    # On Enterprise Grid, the workspaces that they are in. The first gives their `team_id`.
    grid_teams: tuple[str, ...] = ()

    @property
    def team_id(self) -> str:
        return next(iter(self.grid_teams), OTHER_TEAM_ID if self.outsider else TEAM_ID)

    @property
    def handle(self) -> str:
        return self.name.lower().replace(" ", ".")

    @property
    def mention(self) -> str:
        return f"<@{self.id}>"


@dataclass(eq=False)
class Channel:
    id: str
    name: str
    kind: ChannelKind
    members: set[str]
    shared: bool = False
    archived: bool = False
    # Oldest first. Ephemeral messages are in here too; `visible_to` sorts them out.
    top_level: list["Message"] = field(default_factory=list, repr=False)
    replies: dict[str, list["Message"]] = field(default_factory=dict, repr=False)
    by_ts: dict[str, "Message"] = field(default_factory=dict, repr=False)


@dataclass(eq=False)
class File:
    id: str
    name: str
    owner: User
    url: str
    content: bytes = field(default=b"", repr=False)
    title: str = ""
    state: Literal["expected", "uploaded", "complete"] = "complete"

    @property
    def mimetype(self) -> str:
        return mimetypes.guess_type(self.name)[0] or "application/octet-stream"

    @property
    def filetype(self) -> str:
        return self.name.rpartition(".")[2].lower()

    def to_wire(self) -> Json:
        return {
            "id": self.id,
            "name": self.name,
            "title": self.title or self.name,
            "user": self.owner.id,
            "mimetype": self.mimetype,
            "filetype": self.filetype,
            "size": len(self.content),
            "url_private": self.url,
            "url_private_download": self.url,
            "permalink": self.url,
            "file_access": "visible",
        }


@dataclass(eq=False, repr=False)
class Message:
    channel: Channel
    ts: str
    user: User
    text: str = ""
    blocks: list[Json] = field(default_factory=list)
    thread_ts: str | None = None
    subtype: str | None = None
    metadata: Json | None = None
    files: list[File] = field(default_factory=list)
    attachments: list[Json] = field(default_factory=list)
    through_app: bool = False  # another app posted it, with its own token or with a person's
    only_for: User | None = None
    streaming: bool = False
    streamed: bool = False
    edited: bool = False
    deleted: bool = False
    pinged: list[str] = field(default_factory=list)
    posted_at: float = field(default_factory=time.monotonic)

    @property
    def from_bot(self) -> bool:
        return self.user.id == BOT_USER_ID

    @property
    def ephemeral(self) -> bool:
        return self.only_for is not None

    @property
    def visible_text(self) -> str:
        """What a reader sees, buttons aside. Blocks hide `text`, as they do in Slack."""
        return text_of(self.blocks) if self.blocks else as_read(self.text)

    @property
    def buttons(self) -> list[ShownButton]:
        return buttons_in(self.blocks)

    def visible_to(self, viewer: User) -> bool:
        return self.only_for is None or self.only_for is viewer

    def to_wire(self, *, with_metadata: bool = True) -> Json:
        wire: Json = {"type": "message", "ts": self.ts, "user": self.user.id, "text": self.text}
        wire["team"] = self.user.team_id
        optional = {
            "blocks": self.blocks,
            "subtype": self.subtype,
            "thread_ts": self.thread_ts,
            "files": [file.to_wire() for file in self.files],
            "attachments": list(self.attachments),
            "edited": self.edited and {"user": self.user.id, "ts": self.ts},
            "streaming_state": self.streamed and ("in_progress" if self.streaming else "completed"),
        }
        wire |= {key: value for key, value in optional.items() if value}
        if self.from_bot:
            wire |= {"bot_id": BOT_ID, "app_id": APP_ID}
        elif self.through_app or self.user.is_bot:
            wire |= {"bot_id": "B0OTHER", "app_id": "A0OTHER"}
        if self.channel.shared:
            wire |= {"user_team": self.user.team_id, "source_team": self.user.team_id}
        if self.metadata:
            kind = {"event_type": self.metadata["event_type"]}
            wire["metadata"] = self.metadata if with_metadata else kind
        if self.thread_ts and (parent := self.channel.by_ts.get(self.thread_ts)):
            wire["parent_user_id"] = parent.user.id
        if replies := [r for r in self.channel.replies.get(self.ts, ()) if not r.ephemeral]:
            wire |= {
                "thread_ts": self.ts,
                "reply_count": len(replies),
                "latest_reply": replies[-1].ts,
                "reply_users": list(dict.fromkeys(reply.user.id for reply in replies))[:5],
            }
        return wire

    def __repr__(self) -> str:
        privately = f" (only for {self.only_for.name})" if self.only_for else ""
        buttons = "".join(f" [{button.label}]" for button in self.buttons)
        return f"<#{self.channel.name} {self.user.name}{privately}: {self.visible_text!r}{buttons}>"


@dataclass(eq=False)
class View:
    """A modal or an App Home, as one person sees it."""

    id: str
    user: User
    definition: Json
    hash: str
    errors: dict[str, str] = field(default_factory=dict)

    @property
    def blocks(self) -> list[Json]:
        blocks: list[Json] = self.definition["blocks"]
        return blocks

    @property
    def title(self) -> str:
        return str(self.definition.get("title", {}).get("text", ""))

    @property
    def visible_text(self) -> str:
        return text_of(self.blocks)

    @property
    def buttons(self) -> list[ShownButton]:
        return buttons_in(self.blocks)

    def to_wire(self, values: Json | None = None) -> Json:
        return {
            "private_metadata": "",
            "callback_id": "",
            **self.definition,
            "id": self.id,
            "hash": self.hash,
            "team_id": TEAM_ID,
            "app_id": APP_ID,
            "bot_id": BOT_ID,
            "state": {"values": values or {}},
        }


@dataclass
class ApiCall:
    """One request from the app. `at` is on the `time.monotonic` clock."""

    method: str
    args: dict[str, Any]
    at: float = field(default_factory=time.monotonic)
    error: str | None = None
    detail: str = ""


@dataclass(frozen=True)
class Ping:
    """`target` is "channel", "here", "everyone", or the id of a user or a user group."""

    target: str
    message: Message
