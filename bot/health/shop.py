"""Redis, and what is read through it: orders, documents and the policy."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from agent.checkpoints.threads import open_threads
from agent.prompting.prompt import Guidance, GuidanceError
from agent.routing.escalation import Escalation
from agent.routing.instructions import is_example
from agent.wording import Wording, WordingError
from bot.errors import SetupError
from bot.health.result import Result, contained
from bot.parts import Store, open_knowledge, open_orders, open_store
from bot.settings import SETTINGS_FILE, Settings
from bot.slack.api import SlackRefused, SlackUnreachable, open_api
from bot.storage.connection import SYNC_LATE, SYNC_UNKNOWN, check_redis, connect, redis_cautions
from bot.storage.format import claim_format
from bot.storage.owner import Owner, check_owner
from kb.embedding import Embedder, model_directory
from kb.library import Library
from kb.return_rules import Terms
from tools.ledger.policy import read_policy

_MOST_SHOWN = 10


async def check_storage(settings: Settings) -> AsyncIterator[Result]:
    if url := settings.redis_url.get_secret_value():
        async with connect(url) as redis:
            # First, since this raises for a server that cannot be reached.
            cautions = await redis_cautions(redis)
            refusals = await check_redis(redis)
        for fault in (*refusals, *cautions):
            yield Result("warn" if fault in (SYNC_LATE, SYNC_UNKNOWN) else "FAIL", "Redis", fault)
        if refusals:
            return
        if not cautions:
            yield Result("ok", "Redis", "syncs every write to disk and evicts nothing")
    async with open_store(settings) as store:
        await check_owner(store.redis, settings.namespace, await _slack_identity(settings))
        async with open_threads(store.url, store.redis, settings.namespace) as threads:
            await claim_format(store.redis, settings.namespace, threads.kind)
        place = "at REDIS_URL" if url else f"private, in {settings.state}"
        yield Result("ok", "Redis", f"{place}; the {threads.kind} saver keeps conversations")


async def _slack_identity(settings: Settings) -> Owner:
    """Nothing if Slack does not say, which its own check reports."""
    if token := settings.slack_bot_token.get_secret_value():
        async with open_api(token, settings.slack_api_url) as api:
            with suppress(SlackRefused, SlackUnreachable):
                me = await api.read("auth.test")
                return {"workspace": me["team_id"], "bot": me["user_id"]}
    return {}


async def check_shop(settings: Settings) -> AsyncIterator[Result]:
    try:
        Wording(settings.name, settings.timezone, settings.messages)
    except WordingError as error:
        yield Result("FAIL", "Messages", f"{SETTINGS_FILE}: {error}.")
    async with AsyncExitStack() as stack:
        try:
            store = await stack.enter_async_context(open_store(settings))
        except SetupError:
            # That has been reported, and the files can be checked beside an empty Redis.
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="deskhand-")))
            settings = settings.model_copy(
                update={"redis_url": SecretStr(""), "state_dir": scratch}
            )
            store = await stack.enter_async_context(open_store(settings))
        for subject, checks in (("Orders", _orders), ("Documents", _documents)):
            for result in await contained(subject, checks(settings, store)):
                yield result


async def check_guidance(settings: Settings) -> AsyncIterator[Result]:
    try:
        guidance = Guidance(settings.shop).text
    except GuidanceError as error:
        yield Result("FAIL", "Guidance", f"{error}.")
        return
    if not guidance:
        return
    subjects = await asyncio.to_thread(_subjects_in, guidance)
    known = [phrase for phrase, common in subjects.items() if common or is_example(phrase)]
    if known or not subjects:
        listed = "; ".join(known) or "no subject"
        yield Result("ok", "Guidance", f"without a model, it hands over: {listed}")
    if bare := [phrase for phrase in subjects if phrase not in known]:
        fix = "Put what customers might write after each, in double quotes."
        yield Result("ok", "Guidance", f"matched by these words alone: {'; '.join(bare)}. {fix}")


def _subjects_in(guidance: str) -> dict[str, list[str]]:
    return Escalation(Embedder.load(), model_directory()).subjects.named_in(guidance)


async def _orders(settings: Settings, store: Store) -> AsyncIterator[Result]:
    async with open_orders(settings, store) as commerce:
        checks = await commerce.check()
    faults = [check for check in checks if check.name == "Order files" and not check.ok]
    for check in (*faults[:_MOST_SHOWN], *(c for c in checks if c.ok or c.name != "Order files")):
        yield Result("ok" if check.ok else "FAIL", check.name, check.detail)
    if len(faults) > _MOST_SHOWN:
        yield Result("FAIL", "Order files", "There are more faults. `deskhand orders` lists all.")


async def _documents(settings: Settings, store: Store) -> AsyncIterator[Result]:
    # The Knowledge Base has a check of its own.
    in_process = settings.model_copy(update={"knowledge_base_id": ""})
    library = (await open_knowledge(in_process, store))[2].library
    policy_path = settings.policy.removeprefix("docs/")
    if library.documents:
        yield Result("ok", "Documents", f"{len(library.documents):,} read")
    elif not settings.knowledge_base_id:
        yield Result("FAIL", "Documents", f"There are none. Put them in {settings.shop / 'docs'}.")
    unreadable = {problem.path for problem in library.problems}
    findings = [finding for finding in library.check() if finding.path != policy_path]
    for finding in sorted(findings, key=lambda each: each.path not in unreadable)[:_MOST_SHOWN]:
        detail = f"{finding.path}: {finding.message.rstrip('.')}. Correct or remove it."
        yield Result("FAIL" if finding.path in unreadable else "warn", "Documents", detail)
    if len(findings) > _MOST_SHOWN:
        yield Result("warn", "Documents", "There is more. `deskhand kb check` lists all.")
    for result in _policy(library, policy_path):
        yield result


def _policy(library: Library, path: str) -> list[Result]:
    policy = read_policy(library.policy())
    if policy.unchecked:
        cause = {
            "no_policy": "there is no such current document. Add it, or name yours in `policy`",
            "invalid_rules": f"{policy.problem.rstrip('.')}. Correct it",
        }.get(policy.unchecked, "it sets no return window. Add `returns: {window_days: N}` to it")
        detail = f"docs/{path}: {cause}. Until then, every refund goes to a manager unchecked."
        return [Result("FAIL", "Policy", detail)]
    fix = "Make its words and its `returns` rules agree."
    findings = [finding for finding in library.check() if finding.path == path]
    results = [
        Result("warn", "Policy", f"docs/{path}: {each.message}")
        if each.may_be_right
        else Result("FAIL", "Policy", f"docs/{path}: {each.message} {fix}")
        for each in findings
    ]
    rules = policy.rules
    if all(each.may_be_right for each in findings):
        results.append(Result("ok", "Policy", f"docs/{path}: {_window(rules)}"))
    for term in rules.products:
        if names := library.covered_by(term):
            shown = ", ".join(names[:_MOST_SHOWN]) + "…" * (len(names) > _MOST_SHOWN)
            results.append(Result("ok", "Policy", f"{term}, {_window(rules.terms(term))}: {shown}"))
    if not rules.settles_sending_back:
        detail = (
            f"docs/{path}: must goods come back first? For now Approve refunds at once. Under "
            "`returns`, set `send_back` to what the customer should do, or to `no`."
        )
        results.append(Result("warn", "Policy", detail))
    return results


def _window(terms: Terms) -> str:
    return f"{terms.window_days} days from {terms.window_from}"
