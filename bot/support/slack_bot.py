"""What every worker of the desk shares once Slack is connected."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

import orjson

from agent.state import Outcome
from bot.hours import Hours
from bot.queue.lanes import Batch, Lease
from bot.queue.workers import Workers
from bot.slack.alerts import Alerts
from bot.slack.intake import Job, is_direct
from bot.slack.workspace import Workspace
from bot.support.records import ConversationRecord, Session
from bot.wiring import Desk


@dataclass(frozen=True)
class SettledDraft:
    reply_id: str
    status: str  # "sent", "edited" or "discarded"
    reply: Outcome


@dataclass(frozen=True)
class Activity:
    """One step of a conversation, for figures and for learning."""

    conversation: str
    job: Job
    at: float  # Redis's clock when the step began
    customer: str
    session: Session | None  # recorders may change it; None until there is something to count
    with_people: bool  # a hand-off is open
    new_handoff: bool  # and this step opened it
    drafts: list[SettledDraft]
    # Set if the graph replied.
    reply_id: str = ""
    outcome: Outcome | None = None
    trace: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0  # from the customer's message to the reply


class Recorder(Protocol):
    async def record(self, batch: Batch, activity: Activity) -> None:
        """Add writes to the batch that finishes the step, so that it counts exactly once."""


@dataclass
class SlackBot:
    desk: Desk
    workspace: Workspace
    workers: Workers
    alerts: Alerts
    recorders: list[Recorder] = field(default_factory=list)
    # Kinds of inbox job that other features do, and commit, while they hold the conversation.
    inbox_jobs: dict[str, Callable[[Lease], Awaitable[None]]] = field(default_factory=dict)

    def key(self, *parts: str) -> str:
        return ":".join((self.desk.namespace, *parts))

    def is_confidential(self, channel: str) -> bool:
        return is_direct(channel) or channel in self.workspace.private_customer_channels

    def closed_hours(self, at: float) -> str:
        """The shop's hours if it is closed at that moment."""
        settings = self.desk.settings
        if not settings.hours:
            return ""
        is_open = Hours.parse(settings.hours).open_at(datetime.fromtimestamp(at, settings.timezone))
        return "" if is_open else settings.hours


async def read_records(bot: SlackBot, conversations: list[str]) -> dict[str, ConversationRecord]:
    keys = [bot.key("talk", conversation) for conversation in conversations]
    stored = await bot.desk.redis.mget(keys) if keys else []
    return {c: orjson.loads(raw) for c, raw in zip(conversations, stored, strict=True) if raw}


def amend_record(
    batch: Batch, bot: SlackBot, conversation: str, record: ConversationRecord
) -> None:
    """Store a change that is no sign of life, so that it expires when it would have."""
    batch.run("SET", bot.key("talk", conversation), orjson.dumps(record).decode(), "XX", "KEEPTTL")
