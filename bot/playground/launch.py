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
from bot.playground.state import Playground
from bot.playground.tour import sample_tour, shop_tour
from bot.server.service import run_slack
from bot.settings import Settings, load_settings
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
        playground = Playground.set_up(await stack.enter_async_context(SlackStandIn()))
        await stack.enter_async_context(playground.mail.running())
        settings = playground_settings(shop, playground, redis_url, sample=sample)
        desk = await stack.enter_async_context(open_desk(settings))
        # The live desk's added documents are not here, and those added here are not the shop's.
        desk.syncs_knowledge_base = False
        desk.toolbox.only_reads = not sample
        service = await stack.enter_async_context(run_slack(desk))

        playground.slack.name, playground.model = settings.name, settings.model or None
        playground.on_profile_change = service.bot.workspace.forget_profiles
        desk.trace_listeners.append(playground.record_turn)
        if sample:
            playground.tour = sample_tour(partial(_start_sale, desk, playground))
        else:
            playground.tour = shop_tour(desk.knowledge.library.suggest((), (), ()))
        yield await stack.enter_async_context(serve_page(playground, listener))


def playground_settings(
    shop: Path, playground: Playground, redis_url: str, *, sample: bool
) -> Settings:
    """The shop's settings, cut off from its Slack, its Redis, its mail and its money."""
    # The environment may describe a real shop, whose store and documents are not the sample's.
    services = ("knowledge_base_id", "shopify_shop") if sample else ()
    settings = load_settings(
        shop,
        **dict.fromkeys(services, ""),
        slack_api_url=playground.slack.api_url,
        slack_bot_token=playground.slack.bot_token,
        slack_app_token=playground.slack.app_token,
        slack_signing_secret="",
        support_channels=[playground.support.id],
        customer_channels=[],
        managers_channel=playground.managers.id,
        managers=[playground.personas[key].user.id for key in ("manager", "admin")],
        admins=[],
        staff=[playground.personas["staff"].user.id],
        redis_url=redis_url,
        namespace="demo",
        mail_from="desk@shop.example",
        payout="manual",
        stripe_api_key="",
    )
    smtp_url = playground.mail.url if sample or settings.smtp_url else ""
    return settings.model_copy(update={"smtp_url": SecretStr(smtp_url)})


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise SetupError(f"--port: cannot listen on {port} ({error}); give another.") from None


async def _start_sale(desk: Desk, playground: Playground) -> str:
    today = datetime.now(desk.settings.timezone).date()
    dates = DocumentSettings(valid_from=today, valid_until=today + timedelta(days=SALE_DAYS))
    content = files("bot.sample").joinpath(SALE).read_bytes()
    await desk.added.add("summer-sale.md", content, dates, playground.personas["admin"].user.id)
    await desk.knowledge.refresh()
    return f"Added a copy of {SALE} that is valid from today. Now ask for a price."
