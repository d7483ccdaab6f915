"""Works through a conversation's inbox: decides whether the bot, staff or nobody answers."""

from agent.escalation import URGENT, is_graver
from agent.language import detect_language
from agent.turn import announce_handoff
from bot.queue.lanes import Lease
from bot.slack import blocks
from bot.slack.intake import LONGEST_MESSAGE
from bot.slack.markup import escape
from bot.slack.posts import post, whisper
from bot.support import drafts, handoffs, staff_replies
from bot.support.office import Office
from bot.support.talk import Sitting
from bot.support.turns import BotTurn, hear, is_staff_reply
from bot.support.turnstile import Turnstile

_STAFF_CLICKS = {
    "claim": handoffs.click,
    "resolve": handoffs.click,
    "send_suggestion": staff_replies.send_suggestion,
    "send_held": staff_replies.send_held,
    "send_draft": drafts.click,
    "discard_draft": drafts.click,
}


class Inbox:
    patience = 8

    def __init__(self, office: Office) -> None:
        self._office = office
        self._turnstile = Turnstile()

    async def handle(self, lease: Lease) -> None:
        if other := self._office.inbox_jobs.get(lease.entries[0].payload["kind"]):
            await other(lease)
            return
        await self._turnstile.wait()
        sitting = await Sitting.begin(self._office, lease)
        job = sitting.job
        handoffs.close_if_idle(sitting)
        if job["kind"] == "tick":
            handoffs.tick(sitting)
        elif job["kind"] == "draft_tick":
            drafts.tick(sitting)
        elif job["kind"] == "suggested":
            handoffs.add_suggestion(sitting)
        elif job["kind"] in _STAFF_CLICKS:
            was_open = sitting.handoff
            await _STAFF_CLICKS[job["kind"]](sitting)
            if was_open and not sitting.handoff:
                drafts.discard_theirs(sitting)
        elif job["channel"] != sitting.talk["channel"]:
            if job["kind"] in ("message", "edit"):
                await staff_replies.relay(sitting)
        elif await self._is_for_the_bot(sitting):
            await BotTurn(sitting).run()
            return
        await sitting.commit()

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        sitting = await Sitting.begin(self._office, lease)
        job, words = sitting.job, sitting.voice("failed", reference=reference)
        self._office.alerts.set_aside(sitting.batch, lease, reference, cause)
        if job["kind"] in ("message", "click") and job["channel"] == sitting.talk["channel"]:
            sitting.talk["customer"] = sitting.talk["customer"] or job["user"]
            sitting.note(job["user"], job["text"] if job["kind"] == "message" else "")
            self._fetch_a_person(sitting, "failed", words)
        elif job["user"]:
            whisper(sitting.batch, sitting.entry_id, job["user"], escape(words), job["channel"])
        await sitting.commit()

    async def _is_for_the_bot(self, sitting: Sitting) -> bool:
        """If it is not, this has done whatever else it calls for."""
        job, office = sitting.job, self._office
        if job["kind"] != "click" and not office.is_confidential(job["channel"]):
            await office.desk.access.overhear(job["user"], job["text"])
        if (
            sitting.is_double_click()
            or job["kind"] == "edit"
            or (job.get("to_others") and sitting.is_new)
        ):
            return False
        await self._settle_whose_it_is(sitting)
        from_staff = await is_staff_reply(sitting, job)
        if await self._is_parting(sitting, from_staff=from_staff):
            return False
        if from_staff:
            handoffs.take_over(sitting, job["user"], job["text"])
        elif await self._escalate_unread(sitting):
            return False
        elif self._is_over_the_cap(sitting) or (job.get("to_others") and not sitting.handoff):
            pass
        elif sitting.staff_have_it or sitting.paused or job.get("to_others"):
            self._leave_to_people(sitting)
        elif len(job["text"]) > LONGEST_MESSAGE:
            sitting.count_messages(1)
            self._say(sitting, sitting.voice("too_long", limit=f"{LONGEST_MESSAGE:,}"))
        else:
            return True
        return False

    async def _settle_whose_it_is(self, sitting: Sitting) -> None:
        job, talk, workspace = sitting.job, sitting.talk, self._office.workspace
        if not talk["customer"]:
            parent = job.get("parent_user", "")
            in_support = job["channel"] in workspace.support_channels
            started_it = in_support and parent not in ("", workspace.bot_user)
            talk["customer"] = parent if started_it else job["user"]
        # A customer who answers an announcement is the one to be served.
        if (
            job["user"] != talk["customer"]
            and await workspace.is_staff(talk["customer"])
            and not await workspace.is_staff(job["user"])
        ):
            talk["customer"] = job["user"]

    async def _is_parting(self, sitting: Sitting, *, from_staff: bool) -> bool:
        """After Resolve, "thanks!" and "You are welcome!" are between the two of them."""
        job, talk = sitting.job, sitting.talk
        is_resolved = talk["handoff"] and talk["handoff"]["status"] == "resolved"
        if not is_resolved or job["kind"] != "message" or job["photos"] or "?" in job["text"]:
            return False
        services = self._office.desk.conversations.services
        guess = services.router.guess(job["text"])
        # The transcript starts afresh at Resolve, so an empty one means that the bot is not back.
        if from_staff:
            return not talk["transcript"] or guess.intent == "smalltalk"
        is_polite = guess.is_sure and guess.topic in ("thanks", "goodbye")
        return is_polite and not (talk["transcript"] or await services.concern(job["text"]))

    async def _escalate_unread(self, sitting: Sitting) -> bool:
        """Fetch a person for an urgent message that the graph will not get."""
        job, desk, handoff = sitting.job, self._office.desk, sitting.handoff
        is_over = sitting.messages_this_hour >= desk.settings.messages_per_hour
        is_unread = sitting.paused or is_over or len(job["text"]) > LONGEST_MESSAGE
        if sitting.staff_have_it or not (is_unread or job.get("to_others")):
            return False
        concern = await desk.conversations.services.concern(job["text"])
        if not is_graver(concern, handoff["reason"] if handoff else ""):
            return False
        sitting.talk["language"] = detect_language(job["text"], sitting.talk["language"])
        sitting.count_messages(1)
        hear(sitting, job)
        advice = sitting.voice("emergency") if concern == "danger" else ""
        self._fetch_a_person(sitting, concern, advice)
        return True

    def _is_over_the_cap(self, sitting: Sitting) -> bool:
        cap = self._office.desk.settings.messages_per_hour
        if sitting.messages_this_hour < cap or sitting.staff_have_it:
            return False
        if sitting.messages_this_hour == cap:
            self._say(sitting, sitting.voice("too_many"))
        sitting.count_messages(1)
        return True

    def _leave_to_people(self, sitting: Sitting) -> None:
        job, talk = sitting.job, sitting.talk
        talk["language"] = detect_language(job["text"], talk["language"])
        sitting.count_messages(1)
        hear(sitting, job)
        handoffs.keep_alive(sitting)
        if sitting.handoff is None:
            self._fetch_a_person(sitting, "paused", "")
        elif job["kind"] == "click":
            words, place = (
                escape(sitting.voice("staff_have_it")),
                (job["channel"], job["thread_ts"]),
            )
            whisper(sitting.batch, sitting.entry_id, job["user"], words, *place)

    def _fetch_a_person(self, sitting: Sitting, reason: str, lead: str) -> None:
        hours, again = self._office.closed_hours(sitting.now), sitting.handoff is not None
        if reason in URGENT or not again:
            lead = f"{lead} {announce_handoff(sitting.voice, reason, hours, again=again)}"
        self._say(sitting, lead.strip())
        handoffs.open_handoff(sitting, reason)

    def _say(self, sitting: Sitting, words: str) -> None:
        job = sitting.job
        sitting.open_session()
        message = post(job["channel"], words, blocks.prose(words), job["thread_ts"])
        message["answers"], message["since"] = sitting.entry_id, job["ts"]
        message["maybe_streamed"] = sitting.lease.attempt > 1
        sitting.send("reply", message)
