"""`why LINK`: how one reply came about."""

import re

from bot.admin.formatting import bullets, code, duration
from bot.admin.request import AdminRequest, CommandError
from bot.insights.traces import KEPT_DAYS, Trace
from bot.slack import blocks
from bot.slack.api import Json, SlackRefused
from bot.support.handoff_card import REASONS
from tools.text import counted

_LINK = re.compile(r"/archives/([A-Z0-9]+)/p(\d+)(\d{6})(?:[^\s|>]*?thread_ts=(\d+\.\d+))?")


async def show(request: AdminRequest) -> None:
    if not (link := _LINK.search(request.text)):
        raise CommandError(
            "Choose *Copy link* on one of my replies, or on the message that it answers, and "
            "paste it after `/deskhand why`."
        )
    channel, ts, traces = link[1], f"{link[2]}.{link[3]}", request.insights.traces
    trace = await traces.find(channel, link[4] or ts, f"{channel}:{ts}")
    if trace is None and (message := await _message(request, channel, ts, link[4] or ts)):
        reply = message.get("metadata", {}).get("event_payload", {}).get("id", f"{channel}:{ts}")
        thread_ts = message.get("thread_ts", ts)
        trace = await traces.find(channel, thread_ts, reply.removesuffix(":reply"))
    if trace is None:
        raise CommandError(
            f"I have no record of that. I keep one for {KEPT_DAYS} days for each reply to a "
            "customer, and none for cards, notices or messages that I left to people."
        )
    request.reply("How that reply came about", _explain(trace))


async def _message(request: AdminRequest, channel: str, ts: str, thread_ts: str) -> Json | None:
    try:
        found = await request.bot.workspace.api.read(
            "conversations.replies",
            channel=channel,
            ts=thread_ts,
            oldest=ts,
            latest=ts,
            inclusive=True,
            include_all_metadata=True,
        )
    except SlackRefused as refusal:
        raise CommandError(
            f"Slack would not show me that message ({code(refusal.error)})."
        ) from None
    return next((message for message in found["messages"] if message["ts"] == ts), None)


def _explain(trace: Trace) -> list[Json]:
    result = "Answered" if trace.answered else "Not answered"
    if trace.handoff:
        result = f"Handed off: {REASONS.get(trace.handoff, trace.handoff).lower()}"
    facts = [
        ("Route", " → ".join(node.replace("_", " ") for node in trace.path) or "Repeated"),
        ("Understood as", trace.intent.replace("_", " ")),
        ("Result", f"{result}, in {duration(trace.ms / 1000)}"),
        ("Sources", ", ".join(map(code, trace.sources)) or "None"),
    ]
    tools = [code(name) + (f" for {code(query)}" if query else "") for name, query in trace.tools]
    passages = [
        f"{code(source)}, score {score:.2f}: {code(words)}"
        for source, score, words in trace.passages
    ]
    calls = [
        f"{task}: {code(model)}, {sent:,} tokens in and {got:,} out, {ms:,} ms, {outcome}"
        for task, model, sent, got, ms, outcome in trace.calls
    ]
    checks = [f"{counted(trace.checked, 'sentence')} checked, {trace.dropped} dropped"]
    checks += [f"Dropped {code(sentence)}: {code(why)}" for sentence, why in trace.problems]
    parts = {
        "Tools": bullets(tools) or "None",
        "Passages": bullets(passages) or "None",
        "Model calls": bullets(calls) or "None",
        "Checks": bullets(checks) if trace.checked else "None needed: no model wrote any of it.",
    }
    return [
        blocks.header("How that reply came about"),
        *([blocks.plain_section(f"Question: {trace.question}")] if trace.question else []),
        blocks.fields(facts),
        *(blocks.section(f"*{name}*\n{text}") for name, text in parts.items()),
    ]
