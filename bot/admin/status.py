"""`status`, `pause` and `resume`."""

import time
from datetime import UTC, datetime

import orjson

from bot.admin.formatting import bullets, code, duration
from bot.admin.mode import draft_notice
from bot.admin.request import AdminRequest
from bot.health.models import check_knowledge_base
from bot.health.result import contained
from bot.slack import blocks
from bot.slack.api import SLACK_ERRORS
from bot.slack.blocks import escape
from bot.storage.connection import check_redis, redis_cautions
from bot.support.slack_bot import SlackBot
from tools.text import counted

_WELL, _UNWELL = ":white_check_mark:", ":warning:"


async def pause(request: AdminRequest) -> None:
    now = await request.bot.desk.ledger.now()
    request.batch.run("SET", request.bot.key("paused"), f"{request.user} {now.timestamp()}", "NX")
    request.say(
        "Paused. Until `/deskhand resume`, every customer who writes is passed to the managers "
        "channel. Refunds can still be decided."
    )


async def resume(request: AdminRequest) -> None:
    if not await pause_notice(request.bot):
        request.say("I was not paused, so nothing has changed.")
        return
    request.batch.run("DEL", request.bot.key("paused"))
    request.say("I am answering again. Hand-offs made meanwhile are in `/deskhand pending`.")


async def pause_notice(bot: SlackBot) -> str:
    """Empty unless the bot is paused."""
    if (paused := await bot.desk.redis.get(bot.key("paused"))) is None:
        return ""
    user, _, at = str(paused).partition(" ")
    by = f" by <@{user}>, {blocks.moment(datetime.fromtimestamp(float(at), UTC))}" if at else ""
    return f"{_UNWELL} *Paused*{by}. Messages go to people until `/deskhand resume`."


async def show(request: AdminRequest) -> None:
    bot = request.bot
    parts = [await pause_notice(bot), await draft_notice(bot)]
    for name, check in (
        ("Slack", _slack),
        ("Redis", _redis),
        ("Models", _models),
        ("Knowledge", _knowledge),
        ("Orders", _orders),
        ("Queue", _queue),
    ):
        facts, troubles = await check(bot)
        mark = _UNWELL if troubles else _WELL
        parts.append(f"{mark} *{name}:* {facts}\n{bullets(troubles, 10)}".strip())
    body = [section for part in parts for section in blocks.mrkdwn_sections(part)]
    request.reply("Deskhand's status", [blocks.header("Deskhand's status"), *body])


Health = tuple[str, list[str]]  # the facts, and what is wrong


async def _slack(bot: SlackBot) -> Health:
    workspace, started = bot.workspace, time.perf_counter()
    mode = "Socket Mode" if bot.desk.settings.slack_app_token.get_secret_value() else "HTTP"
    try:
        await workspace.api.call_briefly("auth.test")
    except SLACK_ERRORS as error:
        return mode, [f"Its API failed a test call: {code(str(error))}"]
    channels = ", ".join(f"<#{channel}>" for channel in sorted(workspace.support_channels)[:10])
    return (
        f"{mode}, answering in {duration(time.perf_counter() - started)}. Support in "
        f"{channels or 'direct messages'}; managers in <#{workspace.managers_channel}>.",
        [],
    )


async def _redis(bot: SlackBot) -> Health:
    redis, started = bot.desk.redis, time.perf_counter()
    info = await redis.info()
    facts = (
        f"version {info['redis_version']}, answering in {duration(time.perf_counter() - started)}, "
        f"{info['used_memory'] / 1024**2:,.0f} MB used."
    )
    return facts, [escape(line) for line in await check_redis(redis) + await redis_cautions(redis)]


async def _models(bot: SlackBot) -> Health:
    desk = bot.desk
    tasks = {
        "answers": desk.models.answer,
        "routing": desk.models.router,
        "suggestions": desk.models.suggestion,
    }
    models = {task: model for task, model in tasks.items() if model}
    if not models:
        return "none is set, so I quote the documents.", []
    used, cap = await desk.allowance.used_today(), desk.allowance.cap
    troubles = [
        f"The model for {task} failed its last call ({code(model.last_error or 'unknown')})."
        for task, model in models.items()
        if model.last_error or not model.healthy
    ]
    if used >= cap:
        troubles.append("Today's tokens are used up, so I quote the documents until midnight.")
    names = ", ".join(f"{code(model.name)} for {task}" for task, model in models.items())
    return f"{names}. {used:,} of {cap:,} tokens used today.", troubles


async def _knowledge(bot: SlackBot) -> Health:
    library, base = bot.desk.knowledge.library, bot.desk.settings.knowledge_base_id
    valid = sum(document.is_valid(library.today) for document in library.documents)
    where = f"in the Bedrock Knowledge Base {code(base)}" if base else "in-process"
    troubles = [] if valid or base else ["There is nothing to answer from: `/deskhand kb add`."]
    searched = await contained("Knowledge Base", check_knowledge_base(bot.desk.settings))
    troubles += [escape(result.detail) for result in searched if result.verdict != "ok"]
    if findings := library.check():
        troubles.append(f"{counted(len(findings), 'finding')}: see `/deskhand kb check`.")
    return f"{counted(valid, 'document')} valid today, searched {where}.", troubles


async def _orders(bot: SlackBot) -> Health:
    checks = await bot.desk.commerce.check()
    lines = [(check.ok, escape(f"{check.name} ({check.detail.rstrip('.')})")) for check in checks]
    facts = "; ".join(line for ok, line in lines if ok) or "none can be read"
    return f"{facts.rstrip('.')}.", [line for ok, line in lines if not ok]


async def _queue(bot: SlackBot) -> Health:
    lanes = bot.workers.lanes
    others = max(await lanes.busy() - 1, 0)  # one is this command's own
    aside = await bot.desk.redis.hgetall(bot.alerts.aside_key)
    records = {str(reference): orjson.loads(raw) for reference, raw in aside.items()}
    troubles = [
        f"*{reference}* was set aside in {code(record['lane'])}: {code(record['cause'])}"
        for reference, record in reversed(records.items())
    ]
    return (
        f"{counted(others, 'job')} under way, {len(await lanes.stranded()):,} waiting for a "
        f"worker, {len(aside):,} set aside.",
        troubles,
    )
