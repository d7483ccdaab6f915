"""`deskhand serve`: the bot, until SIGTERM or Ctrl-C."""

import asyncio
import gc
import signal
import socket
import sys

import structlog
import uvloop

from bot.errors import SetupError
from bot.settings import Settings

log = structlog.get_logger()

DEFAULT_PORT = 3000
# At Python's defaults, a fifth of the start goes to looking for garbage among the imports.
COLLECT_WHILE_STARTING = (50_000, 100)
_COLLECT_WHILE_SERVING = (5_000, 10)
# After each read or write, the event loop may wait this long for a model's thread.
_SWITCH_SECONDS = 0.001


def require_slack(settings: Settings) -> None:
    """Checked before anything slow is loaded."""
    if not settings.slack_bot_token:
        raise SetupError("SLACK_BOT_TOKEN is not set: it is the app's Bot User OAuth Token.")
    if not (settings.slack_app_token or settings.slack_signing_secret):
        raise SetupError("Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP.")
    if not settings.managers_channel:
        raise SetupError("DESKHAND_MANAGERS_CHANNEL is not set: name a private channel for cards.")
    if not (settings.support_channels or settings.customer_channels):
        raise SetupError("DESKHAND_SUPPORT_CHANNELS is not set: name where customers ask.")
    if not (settings.shop / "docs").is_dir():
        raise SetupError(f"--shop: {settings.shop} has no docs folder; `deskhand init` makes one.")


def serve(settings: Settings, host: str, port: int | None) -> None:
    require_slack(settings)
    gc.set_threshold(*COLLECT_WHILE_STARTING)
    uvloop.run(_serve(settings, host, port))


def _port(settings: Settings, host: str, chosen: int | None) -> int:
    """Socket Mode needs no particular port, so a second replica on one machine takes any."""
    if chosen is not None:
        return chosen
    if not settings.slack_app_token:
        return DEFAULT_PORT
    try:
        socket.create_server((host, DEFAULT_PORT)).close()
    except OSError:
        return 0
    return DEFAULT_PORT


async def _serve(settings: Settings, host: str, port: int | None) -> None:
    from bot.server.service import run_slack
    from bot.server.web import serve_http
    from bot.storage.connection import redis_cautions
    from bot.wiring import open_desk

    async with (
        open_desk(settings) as desk,
        run_slack(desk) as service,
        serve_http(service, host, _port(settings, host, port)) as bound,
    ):
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        for caution in await redis_cautions(desk.redis):
            log.warning(caution)
        for document in desk.knowledge.library.problems:
            log.warning("a document cannot be read", file=document.path, cause=document.cause)
        # A row's fault may quote the row.
        for path in {problem.path for problem in desk.commerce.files.problems}:
            log.warning("an order file has faults; `deskhand orders` lists them", file=path)
        await asyncio.to_thread(desk.knowledge.library.warm_up)
        # What start-up made lives for good, so the collector need not keep walking it.
        gc.freeze()
        gc.set_threshold(*_COLLECT_WHILE_SERVING)
        sys.setswitchinterval(_SWITCH_SECONDS)
        mode = "Socket Mode" if service.socket else "HTTP"
        log.info("ready", mode=mode, port=bound, saver=desk.threads.kind)
        await stop.wait()
        log.info("stopping: finishing the turns under way")
