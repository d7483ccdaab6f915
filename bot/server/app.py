"""The Bolt app: stores messages before they are acknowledged, and registers the listeners."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

import structlog
from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.admin.install import install
from bot.listeners.clicks import STORE_ERRORS, STORE_SECONDS, Click, Clicks, listen_to_conversations
from bot.listeners.edit_clicks import listen_to_edits
from bot.listeners.request_clicks import listen_to_requests
from bot.slack.api import Json, SlackUnreachable
from bot.slack.intake import Intake
from bot.support.slack_bot import SlackBot

log = structlog.get_logger()


def build_app(bot: SlackBot, intake: Intake, on_missed: Callable[[], None]) -> AsyncApp:
    workspace, settings = bot.workspace, bot.desk.settings
    identity = AuthorizeResult(
        enterprise_id=None,
        team_id=workspace.team,
        bot_id=workspace.bot_id,
        bot_user_id=workspace.bot_user,
        bot_token=workspace.api.client.token,
    )

    # Bolt's own look-up acknowledges, and so loses, an event whose auth.test fails.
    async def authorize() -> AuthorizeResult:
        return identity

    secret = settings.slack_signing_secret.get_secret_value()
    app = AsyncApp(
        name="deskhand",
        # Bolt logs whole requests in its warnings, and those hold customers' words.
        logger=logging.Logger("slack_bolt", logging.CRITICAL),
        client=workspace.api.client,
        signing_secret=secret,
        request_verification_enabled=bool(secret),
        authorize=authorize,
    )

    # Bolt acknowledges an event before its listener runs; only middleware can withhold the ack.
    @app.middleware
    async def store_message(
        body: Json, next: Callable[[], Awaitable[BoltResponse]]
    ) -> BoltResponse | None:
        event = body.get("event", {})
        if event.get("type") not in ("message", "app_mention"):
            return await next()
        try:
            async with asyncio.timeout(STORE_SECONDS):
                await intake.take(event)
        except (*STORE_ERRORS, SlackUnreachable) as error:
            log.warning("message not stored, so not acknowledged", cause=type(error).__name__)
            on_missed()
            return BoltResponse(status=503, body="")
        return BoltResponse(status=200, body="")

    clicks = Clicks(bot)

    @app.error
    async def report(error: Exception, body: Json) -> None:
        log.error("listener failed", exc_info=error)
        if body.get("type") == "block_actions":
            await clicks.ask_to_try_again(Click.of(body))

    listen_to_conversations(app, clicks)
    listen_to_edits(app, clicks)
    listen_to_requests(app, clicks)
    install(app, clicks)
    return app
