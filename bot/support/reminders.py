"""Chases what is waiting for people. Nothing is ever decided by a time-out."""

from datetime import timedelta
from typing import cast

from bot.queue.lanes import Batch
from bot.slack.intake import Job
from bot.support.office import Office
from bot.support.refund_card import refund_title
from bot.support.refund_work import RefundWork

_LONGEST_PAUSE_SECONDS = 60.0
_WAITING = {
    "manager": "is still waiting for a decision",
    "goods": "is approved, and still waiting for the item to come back",
    "staff_action": "is approved, but not yet marked as done",
    "staff_payment": "is approved, but not yet marked as paid",
    "payout": "is approved, but the payment service has not taken it yet",
    "service": "is approved, but the payment service has not confirmed it yet",
    "retry": "is approved, but carrying it out failed",
    "held": "is on hold until the export of its order can be read",
}


class Reminders:
    """Each reminder has an id that every replica works out alike, so it is sent once."""

    def __init__(self, office: Office, refund_work: RefundWork) -> None:
        self._office = office
        self._refund_work = refund_work
        settings = office.desk.settings
        self._after = timedelta(minutes=settings.remind_after_minutes)
        soonest = 60 * min(settings.remind_after_minutes, settings.remind_urgent_after_minutes)
        self.pause = min(_LONGEST_PAUSE_SECONDS, max(soonest / 4, 0.25))

    async def chase_refunds(self) -> None:
        ledger = self._office.desk.ledger
        for reminder in await ledger.overdue(self._after):
            refund, batch = reminder.refund, Batch()
            if (await self._office.desk.refunds.recheck(refund)).steps != refund.steps:
                continue
            state = _WAITING["held" if refund.is_held else refund.waiting_for or ""]
            words = f":alarm_clock: {refund_title(refund)} {state}."
            self._refund_work.nudge(batch, refund, f"reminder:{reminder.key}", words)
            await self._office.workers.push(batch)
            await ledger.mark_reminded(reminder)

    async def chase_handoffs(self) -> None:
        office, batch = self._office, Batch()
        now = (await office.desk.ledger.now()).timestamp()
        for index, kind in (("handoffs", "tick"), ("drafts", "draft_tick")):
            due = await office.desk.redis.zrangebyscore(
                office.key(index), "-inf", now, start=0, num=500, withscores=True
            )
            for conversation, moment in cast(list[tuple[str, float]], due):
                tick = Job(kind=kind, user="", channel="", thread_ts="", ts="")
                batch.append(f"in:{conversation}", f"{kind}:{conversation}:{moment}", tick)
        if batch.entries:
            await office.workers.push(batch)
