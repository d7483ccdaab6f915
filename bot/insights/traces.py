"""How each reply came about, kept for a week: a list for each conversation and day."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from bot.queue.lanes import Batch
from bot.slack.intake import is_direct
from bot.slack.posts import link_key
from bot.support.slack_bot import Activity, SlackBot
from kb.sentences import clip

KEPT_DAYS = 7
_DAY = 24 * 3600
_MOST_ROWS = 6
_MOST_DROPPED = 3
_EXCERPT = 70


class Trace(NamedTuple):
    """Stored by position, which takes less room than names would."""

    handled: list[str]  # the ids of the messages or clicks that it replied to
    user: str
    question: str
    answered: bool
    intent: str
    path: list[str]
    ms: int
    sources: list[str]
    passages: list[tuple[str, float, str]]  # source, score, opening words
    calls: list[tuple[str, str, int, int, int, str]]  # task, model, tokens in and out, ms, outcome
    tools: list[tuple[str, str]]  # name, and its query unless that is the question
    checked: int
    dropped: int
    problems: list[tuple[str, str]]  # the first dropped sentences, each with its fault
    handoff: str
    about: Sequence[str] = ()  # the products that the question names or points to


@dataclass(frozen=True)
class _Stored:
    key: str
    packed: str
    trace: Trace


class Traces:
    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot

    def record(self, batch: Batch, activity: Activity) -> None:
        if trace := _trace_of(activity):
            key = self._key(activity.conversation, int(activity.at // _DAY))
            packed = zlib.compress(orjson.dumps(tuple(trace)))
            batch.run("RPUSH", key, base64.b64encode(packed).decode())
            batch.run("EXPIRE", key, KEPT_DAYS * _DAY)

    async def find(self, channel: str, thread_ts: str, entry_id: str) -> Trace | None:
        """The trace of the reply to a message or click in this thread."""
        desk = self._bot.desk
        lane = await desk.redis.get(
            link_key(desk.namespace, channel, "" if is_direct(channel) else thread_ts)
        )
        stored = await self._read(str(lane).removeprefix("in:")) if lane else []
        return next((each.trace for each in stored if entry_id in each.trace.handled), None)

    async def erase(self, batch: Batch, conversation: str, user: str = "") -> list[Trace]:
        """Erase one user's traces there, or else all of them. Gives what is erased."""
        erased = [each for each in await self._read(conversation) if user in ("", each.trace.user)]
        for each in erased:
            batch.run("LREM", each.key, 1, each.packed)
        return [each.trace for each in erased]

    async def _read(self, conversation: str) -> list[_Stored]:
        redis = self._bot.desk.redis
        today = (await redis.time())[0] // _DAY
        keys = [self._key(conversation, day) for day in range(today - KEPT_DAYS, today + 1)]
        async with redis.pipeline(transaction=False) as pipe:
            for key in keys:
                pipe.lrange(key, 0, -1)
            days = await pipe.execute()
        return [
            _Stored(key, packed, Trace(*orjson.loads(zlib.decompress(base64.b64decode(packed)))))
            for key, day in zip(keys, days, strict=True)
            for packed in day
        ]

    def _key(self, conversation: str, day: int) -> str:
        return self._bot.key("traces", conversation, str(day))


def _trace_of(activity: Activity) -> Trace | None:
    outcome, raw = activity.outcome, activity.trace
    if outcome is None:
        return None
    return Trace(
        handled=outcome["handled"],
        user=activity.job["user"],
        question=outcome["question"],
        answered=outcome["answered"],
        intent=outcome["intent"],
        path=raw["path"],
        ms=raw["ms"],
        sources=outcome["sources"][:_MOST_ROWS],
        passages=[
            (passage["source"], round(float(passage["score"]), 2), clip(passage["text"], _EXCERPT))
            for passage in raw["passages"][:_MOST_ROWS]
        ],
        calls=[
            (c["task"], c["model"], c["tokens_in"], c["tokens_out"], c["ms"], c["outcome"])
            for c in raw["calls"]
        ],
        tools=[
            (t["name"], "" if t["query"] == outcome["question"] else clip(t["query"], _EXCERPT))
            for t in raw["tools"][:_MOST_ROWS]
        ],
        checked=raw["checked"],
        dropped=len(raw["dropped"]),
        problems=[
            (clip(check["sentence"], 2 * _EXCERPT), clip(check["problem"], _EXCERPT))
            for check in raw["dropped"][:_MOST_DROPPED]
        ],
        handoff=outcome["handoff"]["reason"] if outcome["handoff"] else "",
        about=outcome.get("about", []),
    )
