"""Builds the app from its settings. The server, the playground, `ask` and tests all start here."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from redis.asyncio import Redis

from agent.approval import ApprovalGraph
from agent.check.screen import Checker
from agent.checkpoints.threads import Threads, open_threads
from agent.context import Services
from agent.graph import Conversations
from agent.models.model import Models, ModelSetupError
from agent.prompting.prompt import Guidance, GuidanceError
from agent.routing.escalation import Escalation
from agent.routing.router import Router
from agent.shop_tools.toolbox import Toolbox
from agent.wording import Wording, WordingError
from bot.allowance import DailyAllowance
from bot.errors import SetupError
from bot.parts import Store, open_knowledge, open_orders, open_store
from bot.settings import Settings
from bot.slack.api import open_api
from bot.slack.workspace import Workspace
from bot.storage.format import claim_format
from bot.storage.owner import claim
from kb.added import AddedDocuments
from kb.embedding import Embedder, model_directory
from kb.knowledge import Knowledge
from tools.access import OrderAccess
from tools.ledger.ledger import Ledger
from tools.ledger.service import RequestService
from tools.orders.sources import Commerce


@dataclass
class Desk:
    settings: Settings
    store: Store
    threads: Threads
    embedder: Embedder
    knowledge: Knowledge
    added: AddedDocuments
    commerce: Commerce
    access: OrderAccess
    ledger: Ledger
    requests: RequestService
    toolbox: Toolbox
    models: Models
    allowance: DailyAllowance
    wording: Wording
    conversations: Conversations
    approvals: ApprovalGraph
    workspace: Workspace | None  # None in a rehearsal
    syncs_knowledge_base: bool = True
    # Each gets the trace of every finished turn.
    trace_listeners: list[Callable[[dict[str, Any]], None]] = field(default_factory=list)

    @property
    def redis(self) -> Redis:
        return self.store.redis

    @property
    def namespace(self) -> str:
        return self.settings.namespace


class EmptyDirectory:
    """The directory where there is no Slack."""

    async def email_of(self, user: str) -> str | None:
        return None

    async def is_manager(self, user: str) -> bool:
        return False


@asynccontextmanager
async def open_desk(settings: Settings, *, rehearsal: bool = False) -> AsyncIterator[Desk]:
    """A rehearsal reads the shop's documents and orders, but has no Slack, mail or money.

    Its conversations and its ledger are kept apart from the live ones.
    """
    wording, guidance = _load_wording(settings), _load_guidance(settings)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        store = await enter(open_store(settings))
        redis, live = store.redis, settings.namespace
        namespace = f"{live}-ask" if rehearsal else live
        workspace = None if rehearsal else await enter(open_workspace(settings))
        if workspace:
            await claim(redis, live, {"workspace": workspace.team, "bot": workspace.bot_user})
        threads = await enter(open_threads(store.url, redis, namespace))
        await claim_format(redis, namespace, threads.kind)

        allowance = DailyAllowance(redis, namespace, settings.tokens_per_day, settings.timezone)
        models = _load_models(settings, allowance)
        commerce = await enter(open_orders(settings, store))
        embedder, added, knowledge = await open_knowledge(settings, store, patient=rehearsal)
        # The router is the same for every shop, so it is kept beside the embedding model.
        router = await asyncio.to_thread(Router, embedder, models.router, model_directory())
        escalation = await asyncio.to_thread(Escalation, embedder, model_directory())
        checker = await asyncio.to_thread(Checker, embedder, model_directory())

        await enter((toolbox := Toolbox()).holding(settings.shop))
        directory = workspace or EmptyDirectory()
        mailer = None if rehearsal else settings.mailer
        access = OrderAccess(commerce.source, directory, redis, namespace, mailer)
        ledger = Ledger(redis, namespace)
        payout = None if rehearsal else commerce.payout
        requests = RequestService(
            access,
            ledger,
            directory,
            lambda: knowledge.library,
            payout,
            settings.timezone,
            settings.actions,
            toolbox,
        )
        services = Services(
            knowledge=knowledge,
            router=router,
            escalation=escalation,
            models=models,
            checker=checker,
            guidance=guidance,
            access=access,
            requests=requests,
            toolbox=toolbox,
            embedder=embedder,
            wording=wording,
            has_orders=lambda: commerce.source is not commerce.files or commerce.files.count > 0,
            orders_are_exports=commerce.source is commerce.files,
            delivery_days=settings.delivery_days,
            language=settings.language,
        )
        yield Desk(
            settings=settings,
            store=store,
            threads=threads,
            embedder=embedder,
            knowledge=knowledge,
            added=added,
            commerce=commerce,
            access=access,
            ledger=ledger,
            requests=requests,
            toolbox=toolbox,
            models=models,
            allowance=allowance,
            wording=wording,
            conversations=Conversations(services, threads),
            approvals=ApprovalGraph(ledger, requests, wording, threads),
            workspace=workspace,
        )


@asynccontextmanager
async def open_workspace(settings: Settings) -> AsyncIterator[Workspace]:
    token = settings.slack_bot_token.get_secret_value()
    async with open_api(token, settings.slack_api_url) as api:
        workspace = Workspace(api)
        await workspace.connect(settings)
        yield workspace


def _load_wording(settings: Settings) -> Wording:
    try:
        return Wording(settings.name, settings.timezone, settings.messages)
    except WordingError as error:
        raise SetupError(f"deskhand.toml: {error}.") from None


def _load_guidance(settings: Settings) -> Guidance:
    try:
        return Guidance(settings.shop)
    except GuidanceError as error:
        raise SetupError(f"{error}.") from None


def _load_models(settings: Settings, allowance: DailyAllowance) -> Models:
    names = (settings.model, settings.router_model, settings.suggestion_model)
    try:
        return Models.load(
            *names,
            deadline=settings.model_deadline,
            allowance=allowance,
            options=settings.model_options,
        )
    except ModelSetupError as error:
        named = zip(("MODEL", "ROUTER_MODEL", "SUGGESTION_MODEL"), names, strict=True)
        setting = next((key for key, name in named if name and name in str(error)), "MODEL")
        raise SetupError(f"DESKHAND_{setting}: {error}") from None
