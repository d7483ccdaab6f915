"""`deskhand doctor`: every check, each failure with its fix."""

import asyncio
import logging
from collections.abc import AsyncIterator

from bot.commands.output import note, say
from bot.health.mail import check_mail
from bot.health.models import check_knowledge_base, check_models
from bot.health.result import Result, contained
from bot.health.shop import check_guidance, check_shop, check_storage
from bot.health.shop_tools import check_tools
from bot.health.slack import check_slack
from bot.logs import configure_logs
from bot.settings import Settings
from tools.text import counted

_CHECKS = {
    "Slack": check_slack,
    "Redis": check_storage,
    "Model": check_models,
    "Knowledge Base": check_knowledge_base,
    "Mail": check_mail,
    "Shop": check_shop,
    "Guidance": check_guidance,
    "Tools": check_tools,
}


def run(settings: Settings) -> int:
    """Gives 1 if a check failed."""
    # A log line would only repeat a result.
    configure_logs(logging.CRITICAL)
    failures = asyncio.run(_report(settings))
    note(f"{counted(failures, 'problem')} to fix." if failures else "Ready for `deskhand serve`.")
    return int(bool(failures))


async def examine(settings: Settings) -> AsyncIterator[Result]:
    for subject, check in _CHECKS.items():
        for result in await contained(subject, check(settings)):
            yield result


async def _report(settings: Settings) -> int:
    failures = 0
    async for result in examine(settings):
        failures += result.verdict == "FAIL"
        say(f"{result.verdict:<4}  {result.subject}: {result.detail}")
    return failures
