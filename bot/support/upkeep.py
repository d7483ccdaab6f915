"""Keeps the knowledge fresh while the desk runs, and tells the admins what goes wrong with it."""

import hashlib
from collections.abc import Coroutine
from typing import Any

from bot.queue.lanes import Batch
from bot.queue.workers import keep_running
from bot.slack.blocks import escape
from bot.support.order_watch import OrderWatch
from bot.support.slack_bot import SlackBot
from kb.library import Library
from tools.orders.model import OrderSourceError

PRICES_EVERY_SECONDS = 120
_MOST_LISTED = 10


def upkeep(bot: SlackBot) -> list[Coroutine[Any, Any, None]]:
    """The jobs to run for as long as the desk does."""
    desk = bot.desk

    async def tokens_spent(day: str) -> None:
        await bot.alerts.tell(
            f"tokens:{day}",
            f":warning: Today's {desk.allowance.cap:,} model tokens are used up, so until midnight "
            "I quote the documents instead. `DESKHAND_TOKENS_PER_DAY` sets the cap.",
        )

    async def watch_documents() -> None:
        await _report_findings(bot, desk.knowledge.library)
        await desk.knowledge.watch(lambda library: _report_findings(bot, library))

    async def report_tools() -> None:
        for problem in desk.toolbox.problems:
            # The cause is left to `doctor`, since an error's words may hold the shop's secrets.
            place = escape(problem.partition(": ")[0])
            words = f":warning: Some tools are not loaded ({place}). Run `deskhand doctor`."
            await bot.alerts.tell(f"tools:{_digest(problem)}", words)

    desk.allowance.on_spent = tokens_spent
    jobs = [keep_running(watch_documents, 1), keep_running(OrderWatch(bot).look, 1)]
    if desk.toolbox.problems:
        jobs.append(keep_running(report_tools, 3600))
    if desk.settings.knowledge_base_id and desk.syncs_knowledge_base:
        jobs.append(keep_running(lambda: _keep_knowledge_base_synced(bot), 60))
    if desk.syncs_knowledge_base:  # the playground leaves the shop's files alone
        jobs.append(keep_running(lambda: _refresh_sites(bot), 3600))
    if desk.commerce.listings:
        jobs.append(keep_running(lambda: _follow_store(bot), PRICES_EVERY_SECONDS))
    return jobs


async def _refresh_sites(bot: SlackBot) -> None:
    async for address, cause in bot.desk.knowledge.sites.refresh():
        await bot.alerts.tell(
            f"site:{_digest(address)}:{bot.desk.knowledge.library.today}",
            f":warning: I could not read all of {escape(address)}, so I keep the pages that I "
            f"have: {escape(cause)}",
        )


async def _follow_store(bot: SlackBot) -> None:
    desk = bot.desk
    try:
        if desk.commerce.listings:
            await desk.knowledge.follow(await desk.commerce.listings())
    except OrderSourceError as error:
        await bot.alerts.tell(
            f"prices:{desk.knowledge.library.today}",
            f":warning: Prices and stock may be out of date. {escape(str(error))}",
        )


async def _report_findings(bot: SlackBot, library: Library) -> None:
    """Admins hear of each finding once, and again only if it goes away and comes back."""
    findings = {finding.key: finding for finding in library.check()}
    key, batch = bot.key("kb_findings"), Batch()
    told = await bot.desk.redis.hgetall(key)
    changes = int(told.pop("changes", 0))
    if new := [finding for name, finding in findings.items() if name not in told]:
        lines = [f"• `{escape(f.path)}`: {escape(f.message)}" for f in new[:_MOST_LISTED]]
        more = ["…and more: see `/deskhand kb check`."] if len(new) > _MOST_LISTED else []
        words = "\n".join(
            [":mag: Something in the documents could mislead customers:", *lines, *more]
        )
        # Replicas that see the same change at once arrive at the same id.
        bot.alerts.add(batch, f"kb:{changes}:{_digest(words)}", words)
    if told.keys() != findings.keys():
        batch.run("DEL", key)
        batch.run("HSET", key, "changes", changes + 1)
        for name in findings:
            batch.run("HSET", key, name, "")
        await bot.workers.push(batch)


async def _keep_knowledge_base_synced(bot: SlackBot) -> None:
    from bot.knowledge_base import keep_synced

    async def on_failure(cause: str) -> None:
        words = f":warning: The Bedrock Knowledge Base is not up to date: {escape(cause)}"
        await bot.alerts.tell(f"sync:{_digest(cause)}", words)

    desk = bot.desk
    await keep_synced(
        desk.knowledge, desk.settings.knowledge_base_id, desk.redis, desk.namespace, on_failure
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
