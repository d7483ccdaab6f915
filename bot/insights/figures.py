"""Running figures, kept by the shop's day so that reading them does not grow with the traffic.

The conversations that count as failed are also listed for a month, so that someone can read them.
"""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

import orjson

from bot.insights.results import (
    RESULTS,
    failure_of,
    is_practice,
    result_of,
    subject_of,
    take_request,
    take_step,
)
from bot.queue.lanes import Batch, Lease
from bot.support.records import Session
from bot.support.slack_bot import Activity, SlackBot, amend_record, read_records

MOST_DAYS = 366
KEPT_SECONDS = (MOST_DAYS + 2) * 24 * 3600
# Reply times are counted in buckets, each this much wider than the last.
_BUCKET_GROWTH = 1.1
_TOOK = "took "
_SUBJECT = "subject "
_MOST_SUBJECTS = 10  # of one conversation

LISTED_DAYS = 30


@dataclass(frozen=True)
class Day:
    day: date
    # The conversations that began on it, by each of RESULTS, and "earlier": those that formats
    # 1 and 2 counted, which did not record how they turned out.
    results: Counter[str]


@dataclass(frozen=True)
class Period:
    days: list[Day]  # oldest first
    counts: Counter[str]

    @property
    def results(self) -> Counter[str]:
        return sum((day.results for day in self.days), Counter[str]())

    @property
    def subjects(self) -> Counter[str]:
        """In how many conversations each came up."""
        return self._named(_SUBJECT)

    def seconds_to_reply(self, share: float) -> float | None:
        """The time within which that share of the replies came, to about 5%."""
        buckets = sorted((int(name), count) for name, count in self._named(_TOOK).items())
        left = share * sum(count for _, count in buckets)
        for bucket, count in buckets:
            if (left := left - count) <= 0:
                return _BUCKET_GROWTH**bucket / 1000
        return None

    def _named(self, prefix: str) -> Counter[str]:
        counts = self.counts.items()
        return +Counter({k.removeprefix(prefix): n for k, n in counts if k.startswith(prefix)})


def unanswered_in(activity: Activity) -> list[str]:
    """The question, or the parts of it that the reply left open."""
    if (outcome := activity.outcome) is None or not outcome["question"]:
        return []
    return outcome.get("left_open", []) if outcome["answered"] else [outcome["question"]]


class Figures:
    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot
        self.failures = Failures(bot)

    def day_of(self, moment: float) -> date:
        return datetime.fromtimestamp(moment, self._bot.desk.settings.timezone).date()

    async def today(self) -> date:
        return self.day_of((await self._bot.desk.ledger.now()).timestamp())

    async def record(self, batch: Batch, activity: Activity) -> None:
        counts = {"handoffs": int(activity.new_handoff)}
        if activity.outcome and not is_practice(activity):
            counts |= _turn_counts(activity)
        counts |= Counter(f"drafts {draft.status}" for draft in activity.drafts)
        if calls := activity.job.get("calls"):
            counts |= _call_counts(calls)
        self.add(batch, self.day_of(activity.at), counts)
        if session := activity.session:
            await take_step(self._bot.desk, session, activity)
            self._count_subject(batch, session, subject_of(activity))
            self.recount(batch, activity.conversation, activity.customer, session)

    async def follow_request(self, lease: Lease) -> None:
        """A request has moved on. In its conversation's own lane, where the result changes."""
        bot, batch = self._bot, Batch()
        conversation, request = lease.lane.removeprefix("in:"), lease.entries[0].payload["value"]
        if record := (await read_records(bot, [conversation])).get(conversation):
            for session in (record.get("session"), *record.get("earlier_sessions", [])):
                if session and request in session["requests"]:
                    await take_request(bot.desk, session, request)
                    self.recount(batch, conversation, record["customer"], session)
            amend_record(batch, bot, conversation, record)
        await bot.workers.commit(lease, batch)

    def recount(self, batch: Batch, conversation: str, customer: str, session: Session) -> None:
        """Move it to the result that it has now. The caller stores the session in this batch."""
        day = self.day_of(session["started"])
        before, now = session["result"], result_of(session) if session["counted"] else ""
        if now != before:
            self.add(batch, day, {name: n for name, n in ((before, -1), (now, 1)) if name})
        session["result"] = now
        self.failures.update(batch, day, conversation, customer, session)

    def add(self, batch: Batch, day: date, counts: dict[str, int]) -> None:
        key = self._key(day)
        for name, count in counts.items():
            if count:
                batch.run("HINCRBY", key, name, count)
        if any(counts.values()):
            batch.run("EXPIRE", key, KEPT_SECONDS)

    async def read(self, last: date, length: int) -> Period:
        dates = [last - timedelta(days=back) for back in reversed(range(length))]
        async with self._bot.desk.redis.pipeline(transaction=False) as pipe:
            for day in dates:
                pipe.hgetall(self._key(day))
                pipe.scard(self._key(day, "practice"))  # formats 1 and 2 counted these too
            stored = await pipe.execute()
        days, totals = [], Counter[str]()
        for day, fields, practised in zip(dates, stored[::2], stored[1::2], strict=True):
            counts = Counter({name: int(count) for name, count in fields.items()})
            totals.update(counts)
            results = Counter({result: counts[result] for result in RESULTS})
            results["earlier"] = counts["conversations"] - practised
            days.append(Day(day, results))
        return Period(days, totals)

    def _count_subject(self, batch: Batch, session: Session, subject: str) -> None:
        day, known = self.day_of(session["started"]), session["subjects"]
        if not session["counted"]:
            self.add(batch, day, {_SUBJECT + each: -1 for each in known})
            known.clear()
        elif subject and subject not in known and len(known) < _MOST_SUBJECTS:
            self.add(batch, day, {_SUBJECT + subject: 1})
            known.append(subject)

    def _key(self, day: date, *kind: str) -> str:
        return self._bot.key("figures", day.isoformat(), *kind)


def _turn_counts(activity: Activity) -> dict[str, int]:
    calls, outcome = activity.trace["calls"], activity.outcome
    bucket = round(math.log(max(activity.seconds * 1000, 1), _BUCKET_GROWTH))
    return {
        f"{_TOOK}{bucket}": int(bool(outcome and (outcome["text"] or outcome["private"]))),
        "questions": int(bool(outcome and outcome["question"])),
        "unanswered": int(bool(unanswered_in(activity))),
        **_call_counts(calls),
    }


def _call_counts(calls: list[dict[str, Any]]) -> dict[str, int]:
    return {
        "calls": len(calls),
        "tokens in": sum(call["tokens_in"] for call in calls),
        "tokens out": sum(call["tokens_out"] for call in calls),
    }


class FailedConversation(NamedTuple):
    customer: str
    conversation: str
    thread_ts: str  # where it went wrong
    failure: str


class Failures:
    """A sorted set for each day on which conversations began."""

    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot

    def update(
        self, batch: Batch, day: date, conversation: str, customer: str, session: Session
    ) -> None:
        entry, key = "", self._key(day)
        if session["result"] == "failed":
            failure, ts = failure_of(session)
            entry = orjson.dumps([customer, conversation, ts, failure]).decode()
        if session["listed"] not in ("", entry):
            batch.run("ZREM", key, session["listed"])
        if entry not in ("", session["listed"]):
            batch.run("ZADD", key, session["active"], entry)
            last = datetime.combine(day, time(), self._bot.desk.settings.timezone)
            batch.run("EXPIREAT", key, int((last + timedelta(days=LISTED_DAYS)).timestamp()))
        session["listed"] = entry

    async def latest(self, today: date, limit: int) -> tuple[list[FailedConversation], int]:
        """Newest first, and how many there are in all."""
        async with self._bot.desk.redis.pipeline(transaction=False) as pipe:
            for key in self._keys(today):
                pipe.zrevrange(key, 0, limit - 1)
                pipe.zcard(key)
            stored = await pipe.execute()
        entries = [entry for day in stored[::2] for entry in day][:limit]
        return [FailedConversation(*orjson.loads(entry)) for entry in entries], sum(stored[1::2])

    async def forget(self, batch: Batch, today: date, user: str) -> None:
        for key in self._keys(today):
            async for entry, _ in self._bot.desk.redis.zscan_iter(key, f'?"{user}",*', 1000):
                batch.run("ZREM", key, entry)

    def _keys(self, today: date) -> list[str]:
        return [self._key(today - timedelta(days=back)) for back in range(LISTED_DAYS)]

    def _key(self, day: date) -> str:
        return self._bot.key("figures", day.isoformat(), "failed")
