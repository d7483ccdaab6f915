"""The playground's workspace: who is in it, where they talk, and what the page shows beside it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.playground.tour import TourStep
from bot.standin.content import Json
from bot.standin.mail import MailCatcher
from bot.standin.model import Channel, User
from bot.standin.slack import SlackStandIn


@dataclass(frozen=True)
class Persona:
    key: str
    role: str
    user: User
    profile_email: str = ""


@dataclass
class Playground:
    slack: SlackStandIn
    personas: dict[str, Persona]
    support: Channel
    managers: Channel
    tour: list[TourStep] = field(default_factory=list)
    mail: MailCatcher = field(default_factory=MailCatcher)
    model: str | None = None
    last_turns: dict[str, Json] = field(default_factory=dict)  # by user, since it may be private
    on_profile_change: Callable[[], None] = lambda: None
    watchers: set[asyncio.Event] = field(default_factory=set)

    @classmethod
    def set_up(cls, slack: SlackStandIn) -> "Playground":
        email = "jordan@example.com"
        cast = [
            Persona("jordan", "Customer", slack.add_user("Jordan Lee", email), email),
            Persona("sam", "Customer", slack.add_user("Sam Rivera")),
            Persona(
                "staff", "Answers customers, and cannot decide refunds", slack.add_user("Staff")
            ),
            Persona("manager", "Decides refunds", slack.add_user("Manager")),
            Persona("admin", "Runs /deskhand", slack.add_user("Admin", owner=True)),
        ]
        users = [persona.user for persona in cast]
        playground = cls(
            slack,
            {persona.key: persona for persona in cast},
            support=slack.add_channel("support", users),
            managers=slack.add_channel("managers", users[2:], private=True),
        )
        slack.listeners.append(lambda change, message: playground.changed())
        playground.mail.on_mail = playground.changed
        return playground

    def actor(self, persona: str, channel: Channel) -> User:
        """A customer is not in the managers channel, so the visitor acts there as the manager."""
        user = self.personas[persona].user
        stands_in = channel is self.managers and user.id not in channel.members
        return self.personas["manager"].user if stands_in else user

    def record_turn(self, turn: Json) -> None:
        self.last_turns[turn["user"]] = turn
        self.changed()

    def changed(self) -> None:
        for watcher in self.watchers:
            watcher.set()
