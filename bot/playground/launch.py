"""Runs the real bot on the Slack stand-in, with the page in front of both."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from bot.errors import SetupError
from bot.playground.guard import Login
from bot.playground.site import serve_page
from bot.playground.stage import Stage
from bot.playground.tour import sample_tour, shop_tour
from bot.settings import Settings, load_settings
from bot.slack.service import run_slack
from bot.standin.slack import SlackStandIn
from bot.storage.private import private_redis
from bot.wiring import Desk, open_desk
from kb.settings import DocumentSettings

SALE = "summer-sale-2026.md"
SALE_DAYS = 14


@asynccontextmanager
async def open_playground(shop: Path, port: int, *, sample: bool) -> AsyncIterator[Login]:
    """The way in. Its conversations and refunds live in a Redis that goes when it does."""
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(port))
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="deskhand-demo-")))
        redis_url = await asyncio.to_thread(stack.enter_context, private_redis(scratch))
        stage = Stage.set_up(await stack.enter_async_context(SlackStandIn()))
        await stack.enter_async_context(stage.mail.running())
        settings = playground_settings(shop, stage, redis_url, sample=sample)
        desk = await stack.enter_async_context(open_desk(settings))
        # The live desk's added documents are not here, and those added here are not the shop's.
        desk.syncs_knowledge_base = False
        desk.toolbox.only_reads = not sample
        service = await stack.enter_async_context(run_slack(desk))

        stage.slack.name, stage.model = settings.name, settings.model or None
        stage.on_profile_change = service.office.workspace.forget_profiles
        desk.trace_listeners.append(stage.record_turn)
        if sample:
            stage.tour = sample_tour(partial(_start_sale, desk, stage))
        else:
            stage.tour = shop_tour(desk.knowledge.library.suggest((), (), ()))
        yield await stack.enter_async_context(serve_page(stage, listener))


def playground_settings(shop: Path, stage: Stage, redis_url: str, *, sample: bool) -> Settings:
    """The shop's settings, cut off from its Slack, its Redis, its mail and its money."""
    # The environment may describe a real shop, whose store and documents are not the sample's.
    services = ("knowledge_base_id", "shopify_shop") if sample else ()
    settings = load_settings(
        shop,
        **dict.fromkeys(services, ""),
        slack_api_url=stage.slack.api_url,
        slack_bot_token=stage.slack.bot_token,
        slack_app_token=stage.slack.app_token,
        slack_signing_secret="",
        support_channels=[stage.support.id],
        customer_channels=[],
        managers_channel=stage.managers.id,
        managers=[stage.personas[key].user.id for key in ("manager", "admin")],
        admins=[],
        staff=[stage.personas["staff"].user.id],
        redis_url=redis_url,
        namespace="demo",
        mail_from="desk@shop.example",
        payout="manual",
        stripe_api_key="",
    )
    smtp_url = stage.mail.url if sample or settings.smtp_url else ""
    return settings.model_copy(update={"smtp_url": SecretStr(smtp_url)})


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise SetupError(f"--port: cannot listen on {port} ({error}); give another.") from None


async def _start_sale(desk: Desk, stage: Stage) -> str:
    today = datetime.now(desk.settings.timezone).date()
    dates = DocumentSettings(valid_from=today, valid_until=today + timedelta(days=SALE_DAYS))
    content = files("bot.sample").joinpath(SALE).read_bytes()
    await desk.added.add("summer-sale.md", content, dates, stage.personas["admin"].user.id)
    await desk.knowledge.refresh()
    return f"Added a copy of {SALE} that is valid from today. Now ask for a price."
