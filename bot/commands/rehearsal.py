"""Conversations with the desk outside Slack, each with proofs and a ledger of its own.

One conversation's refund or failed proof therefore never changes another's replies.
"""

import hashlib
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import copy
from dataclasses import replace
from datetime import timedelta

from agent.context import Caller, Display, Incoming
from agent.graph import Conversations
from agent.state import Button, Outcome
from bot.commands.documents import note_unreadable
from bot.commands.output import note
from bot.settings import Settings
from bot.slack.intake import LONGEST_MESSAGE
from bot.wiring import Desk, EmptyDirectory, open_desk
from tools.access import OrderAccess
from tools.ledger.ledger import Ledger
from tools.ledger.service import RequestService
from tools.text import mask_cards

_KEPT = timedelta(days=30)


class NoDisplay:
    """The display where nobody sees a reply until it is whole."""

    def status(self, text: str) -> None:
        pass

    async def stream(self, text: str) -> None:
        pass

    async def before_saving(self, has_effects: bool) -> None:
        pass


class Rehearsal:
    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._books = f"{desk.namespace}-ask:books"
        self._named: set[str] = set()
        self._passing: set[str] = set()

    def thread(self, name: str | None = None) -> str:
        """The id of a conversation. One without a name is erased when the rehearsal ends."""
        thread = hashlib.sha256(name.encode(errors="replace") if name else secrets.token_bytes())
        (self._named if name else self._passing).add(key := thread.hexdigest()[:24])
        return key

    async def say(self, thread: str, text: str, display: Display | None = None) -> Outcome:
        text = text.encode(errors="replace").decode()
        if len(text) > LONGEST_MESSAGE:
            return self._too_long()
        return await self._respond(thread, Incoming(_new_id(), mask_cards(text).strip()), display)

    async def click(self, thread: str, button: Button, display: Display | None = None) -> Outcome:
        message = Incoming(_new_id(), action=button["action"], value=button["value"])
        return await self._respond(thread, message, display)

    async def tidy(self) -> None:
        """Also expires what a rehearsal that was killed left behind."""
        redis = self.desk.redis
        async for key in redis.scan_iter(f"{self._books}:*", count=10_000):
            thread = key.split(":")[2]
            if thread in self._passing:
                await redis.unlink(key)
            else:
                await redis.expire(key, _KEPT, nx=thread not in self._named)
        for thread in self._passing:
            await self.desk.conversations.forget(thread)

    async def _respond(self, thread: str, message: Incoming, display: Display | None) -> Outcome:
        caller = Caller(user=thread, confidential=True, now=int(time.time()))
        conversations = self._with_own_books(thread)
        response = await conversations.respond(thread, caller, [message], display or NoDisplay())
        return response.outcome

    def _with_own_books(self, thread: str) -> Conversations:
        desk, books, nobody = self.desk, f"{self._books}:{thread}", EmptyDirectory()
        access = OrderAccess(desk.commerce.source, nobody, desk.redis, books)
        ledger, timezone = Ledger(desk.redis, books), desk.settings.timezone
        requests = RequestService(
            access, ledger, nobody, lambda: desk.knowledge.library, None, timezone
        )
        conversations = copy(desk.conversations)
        conversations.services = replace(conversations.services, access=access, requests=requests)
        return conversations

    def _too_long(self) -> Outcome:
        voice = self.desk.wording.voice(self.desk.settings.language)
        return Outcome(
            handled=[],
            intent="question",
            language=voice.language,
            text=voice("too_long", limit=f"{LONGEST_MESSAGE:,}"),
            private="",
            buttons=[],
            sources=[],
            suggestions=[],
            answered=False,
            question="",
            asking="",
            handoff=None,
            refunds=[],
        )


@asynccontextmanager
async def open_rehearsal(settings: Settings) -> AsyncIterator[Rehearsal]:
    async with open_desk(settings, rehearsal=True) as desk:
        note_unreadable(desk.knowledge.library)
        if desk.commerce.files.problems:
            note("Some orders cannot be read; `deskhand orders` lists the faults.")
        rehearsal = Rehearsal(desk)
        try:
            yield rehearsal
        finally:
            await rehearsal.tidy()


def _new_id() -> str:
    return secrets.token_hex(8)
