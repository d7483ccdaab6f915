"""Chases what is waiting for people. Nothing is ever decided by a time-out."""

from datetime import timedelta
from typing import cast

from bot.queue.lanes import Batch
from bot.slack.intake import Job
from bot.support.request_card import request_title
from bot.support.request_work import RequestWork
from bot.support.slack_bot import SlackBot

_LONGEST_PAUSE_SECONDS = 60.0
_WAITING = {
    "manager": "is still waiting for a decision",
    "goods": "is approved, and still waiting for the item to come back",
    "staff_action": "is approved, but not yet marked as done",
    "staff_payment": "is approved, but not yet marked as paid",
    "payout": "is approved, but the payment service has not taken it yet",
    "service": "is approved, but the payment service has not confirmed it yet",
    "retry": "is approved, but carrying it out failed",
    "held": "is on hold, as its card explains",
}


class Reminders:
    """Each reminder has an id that every replica works out alike, so it is sent once."""

    def __init__(self, bot: SlackBot, request_work: RequestWork) -> None:
        self._bot = bot
        self._request_work = request_work
        settings = bot.desk.settings
        self._after = timedelta(minutes=settings.remind_after_minutes)
        soonest = 60 * min(settings.remind_after_minutes, settings.remind_urgent_after_minutes)
        self.pause = min(_LONGEST_PAUSE_SECONDS, max(soonest / 4, 0.25))

    async def chase_refunds(self) -> None:
        ledger = self._bot.desk.ledger
        for reminder in await ledger.overdue(self._after):
            request, batch = reminder.request, Batch()
            if (await self._bot.desk.requests.recheck(request)).steps != request.steps:
                continue
            state = _WAITING["held" if request.is_held else request.waiting_for or ""]
            words = f":alarm_clock: {request_title(request)} {state}."
            self._request_work.nudge(batch, request, f"reminder:{reminder.key}", words)
            await self._bot.workers.push(batch)
            await ledger.mark_reminded(reminder)

    async def chase_handoffs(self) -> None:
        bot, batch = self._bot, Batch()
        now = (await bot.desk.ledger.now()).timestamp()
        for index, kind in (("handoffs", "tick"), ("drafts", "draft_tick")):
            due = await bot.desk.redis.zrangebyscore(
                bot.key(index), "-inf", now, start=0, num=500, withscores=True
            )
            for conversation, moment in cast(list[tuple[str, float]], due):
                tick = Job(kind=kind, user="", channel="", thread_ts="", ts="")
                batch.append(f"in:{conversation}", f"{kind}:{conversation}:{moment}", tick)
        if batch.entries:
            await bot.workers.push(batch)
