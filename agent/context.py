"""LangGraph's runtime context: who is asking, what they sent, and what the nodes may use."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from agent.check.screen import Checker
from agent.models.meter import Meter
from agent.models.model import Models
from agent.prompting.prompt import Guidance
from agent.routing.escalation import MARGIN_IF_COVERED, Escalation, Suspicion
from agent.routing.router import Router
from agent.shop_tools.toolbox import Toolbox
from agent.state import Delivered, Photo
from agent.text.language import detect_language
from agent.wording import Wording
from kb.embedding import Embedder
from kb.findings import Passage
from kb.knowledge import Knowledge
from tools.access import OrderAccess
from tools.ledger.service import RequestService
from tools.text import words

_SHORT_MESSAGE = 80


@dataclass(frozen=True)
class Services:
    knowledge: Knowledge
    router: Router
    escalation: Escalation
    models: Models
    checker: Checker
    guidance: Guidance
    access: OrderAccess
    requests: RequestService
    toolbox: Toolbox
    embedder: Embedder
    wording: Wording
    has_orders: Callable[[], bool]
    orders_are_exports: bool  # rather than a live store
    delivery_days: int  # from an order to its arrival, as the shop promises
    language: str  # assumed until a customer's words show theirs

    async def concern(self, text: str) -> str:
        """One of URGENT, "problem" for such as a declined card, or ""."""
        if not words(text):
            return ""
        guidance = self.guidance.text
        read = partial(self.escalation.suspicions, text, guidance)
        # A long message is embedded a sentence at a time. A short one is not worth a thread.
        is_quick = len(text) <= _SHORT_MESSAGE and self.escalation.subjects.has_read(guidance)
        for each in read() if is_quick else await asyncio.to_thread(read):
            margin = await self._margin(each, text)
            is_plain = each.reason != "guidance" or margin >= MARGIN_IF_COVERED
            if margin >= 0 and (is_plain or not await self._is_covered(text)):
                return each.reason
        return "problem" if self.escalation.impression(text).is_problem else ""

    async def _margin(self, suspicion: Suspicion, text: str) -> float:
        reranker = self.knowledge.reranker
        # Its weights are fitted to English, and turn down a plain "¿Venden al por mayor?".
        if reranker and suspicion.is_in_doubt and detect_language(text, self.language) == "en":
            reading = await reranker.ask(suspicion.prompt)
            return suspicion.margin if reading is None else suspicion.margin_after(reading)
        return suspicion.margin

    async def _is_covered(self, text: str) -> bool:
        """Whether the shop has a tool or a document for it."""
        has_tool = bool(self.toolbox.near(text, self.embedder))
        return has_tool or (await self.knowledge.library.find(text)).answerable


@dataclass(frozen=True)
class Incoming:
    """A customer's message."""

    id: str
    text: str = ""
    photos: Sequence[Photo] = ()
    # Set when it is a click, or a form, in place of typed words.
    action: str = ""
    value: str = ""
    code: str = field(default="", repr=False)  # a digest of the mailed code taken out of `text`


class Display(Protocol):
    """Where the customer watches a turn. Nothing shown here counts as delivered."""

    def status(self, text: str) -> None: ...

    async def stream(self, text: str) -> None: ...

    async def before_saving(self, has_effects: bool) -> None:
        """The last moment at which raising abandons the turn."""


@dataclass(frozen=True)
class Caller:
    """Comes from the chat service's event, never from a model."""

    user: str
    confidential: bool  # nobody but they and staff can read this place
    origin: dict[str, str] = field(default_factory=dict)  # where news of a refund goes
    bystander: bool = False  # writing in someone else's thread, perhaps not to the bot
    handed_off: bool = False  # the team has been asked already
    closed_hours: str = ""  # the shop's hours, if it is closed now
    epoch: int = 0
    now: int = 0  # in seconds
    draft_mode: bool = False  # staff see each answer first
    delivered: Sequence[Delivered] = ()  # since the last turn


@dataclass
class Context:
    services: Services
    caller: Caller
    message: Incoming  # all the messages that came together, as one
    handled: list[str]  # their ids
    display: Display
    # The rest is this turn's record. None of it is checkpointed.
    meter: Meter = field(default_factory=Meter)
    path: list[str] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    # It has used up an attempt at proof or changed the ledger, so it should not be started over.
    has_effects: bool = False
