"""Works through a conversation's inbox: decides whether the bot, staff or nobody answers."""

from agent.pacing import TurnPacer
from agent.routing.escalation import URGENT, is_graver
from agent.text.language import detect_language
from agent.turn import announce_handoff
from bot.queue.lanes import Lease
from bot.slack import blocks
from bot.slack.blocks import escape
from bot.slack.intake import LONGEST_MESSAGE
from bot.slack.posts import post, whisper
from bot.support import drafts, handoffs, staff_replies
from bot.support.slack_bot import SlackBot
from bot.support.transaction import Transaction
from bot.support.turns import BotTurn, is_staff_reply, record_message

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

    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot
        self._pacer = TurnPacer()

    async def handle(self, lease: Lease) -> None:
        if other := self._bot.inbox_jobs.get(lease.entries[0].payload["kind"]):
            await other(lease)
            return
        async with self._pacer.turn():
            await self._take_up(await Transaction.begin(self._bot, lease))

    async def _take_up(self, transaction: Transaction) -> None:
        job = transaction.job
        if transaction.staff_have_it:
            handoffs.close_if_idle(transaction)
        if job["kind"] == "tick":
            handoffs.tick(transaction)
        elif job["kind"] == "draft_tick":
            drafts.tick(transaction)
        elif job["kind"] == "suggested":
            handoffs.add_suggestion(transaction)
        elif job["kind"] in _STAFF_CLICKS:
            was_open = transaction.handoff
            await _STAFF_CLICKS[job["kind"]](transaction)
            if was_open and not transaction.handoff:
                drafts.discard_theirs(transaction)
        elif job["channel"] != transaction.record["channel"]:
            if job["kind"] in ("message", "edit"):
                await staff_replies.relay(transaction)
        elif await self._is_for_the_bot(transaction):
            await BotTurn(transaction).run()
            return
        await transaction.commit()

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        transaction = await Transaction.begin(self._bot, lease)
        job, words = transaction.job, transaction.voice("failed", reference=reference)
        self._bot.alerts.set_aside(transaction.batch, lease, reference, cause)
        if job["kind"] in ("message", "click") and job["channel"] == transaction.record["channel"]:
            transaction.record["customer"] = transaction.record["customer"] or job["user"]
            transaction.note(job["user"], job["text"] if job["kind"] == "message" else "")
            self._fetch_a_person(transaction, "failed", words)
        elif job["user"]:
            whisper(
                transaction.batch, transaction.entry_id, job["user"], escape(words), job["channel"]
            )
        await transaction.commit()

    async def _is_for_the_bot(self, transaction: Transaction) -> bool:
        """If it is not, this has done whatever else it calls for."""
        job, bot = transaction.job, self._bot
        if job["kind"] != "click" and not bot.is_confidential(job["channel"]):
            await bot.desk.access.note_public_text(job["user"], job["text"])
        if (
            transaction.is_double_click()
            or job["kind"] == "edit"
            or (job.get("to_others") and transaction.is_new)
        ):
            return False
        await self._settle_whose_it_is(transaction)
        from_staff = await is_staff_reply(transaction, job)
        if await self._is_parting(transaction, from_staff=from_staff):
            return False
        if from_staff:
            handoffs.take_over(transaction, job["user"], job["text"])
        elif await self._escalate_unread(transaction):
            return False
        elif self._is_over_the_cap(transaction) or (
            job.get("to_others") and not transaction.handoff
        ):
            pass
        elif transaction.staff_have_it or transaction.paused or job.get("to_others"):
            self._leave_to_people(transaction)
        elif len(job["text"]) > LONGEST_MESSAGE:
            transaction.count_messages(1)
            self._say(transaction, transaction.voice("too_long", limit=f"{LONGEST_MESSAGE:,}"))
        else:
            return True
        return False

    async def _settle_whose_it_is(self, transaction: Transaction) -> None:
        job, record, workspace = transaction.job, transaction.record, self._bot.workspace
        if not record["customer"]:
            parent = job.get("parent_user", "")
            in_support = job["channel"] in workspace.support_channels
            started_it = in_support and parent not in ("", workspace.bot_user)
            record["customer"] = parent if started_it else job["user"]
        # A customer who answers an announcement is the one to be served.
        if (
            job["user"] != record["customer"]
            and await workspace.is_staff(record["customer"])
            and not await workspace.is_staff(job["user"])
        ):
            record["customer"] = job["user"]

    async def _is_parting(self, transaction: Transaction, *, from_staff: bool) -> bool:
        """After Resolve, "thanks!" and "You are welcome!" are between the two of them."""
        job, record = transaction.job, transaction.record
        is_resolved = record["handoff"] and record["handoff"]["status"] == "resolved"
        if not is_resolved or job["kind"] != "message" or job["photos"] or "?" in job["text"]:
            return False
        services = self._bot.desk.conversations.services
        guess = services.router.guess(job["text"])
        # The transcript starts afresh at Resolve, so an empty one means that the bot is not back.
        if from_staff:
            return not record["transcript"] or guess.intent == "smalltalk"
        is_polite = guess.is_sure and guess.topic in ("thanks", "goodbye")
        return is_polite and not (record["transcript"] or await services.concern(job["text"]))

    async def _escalate_unread(self, transaction: Transaction) -> bool:
        """Fetch a person for an urgent message that the graph will not get."""
        job, desk, handoff = transaction.job, self._bot.desk, transaction.handoff
        is_over = transaction.messages_this_hour >= desk.settings.messages_per_hour
        is_unread = transaction.paused or is_over or len(job["text"]) > LONGEST_MESSAGE
        if transaction.staff_have_it or not (is_unread or job.get("to_others")):
            return False
        concern = await desk.conversations.services.concern(job["text"])
        if not is_graver(concern, handoff["reason"] if handoff else ""):
            return False
        transaction.record["language"] = detect_language(
            job["text"], transaction.record["language"]
        )
        transaction.count_messages(1)
        record_message(transaction, job)
        advice = transaction.voice("emergency") if concern == "danger" else ""
        self._fetch_a_person(transaction, concern, advice)
        return True

    def _is_over_the_cap(self, transaction: Transaction) -> bool:
        cap = self._bot.desk.settings.messages_per_hour
        if transaction.messages_this_hour < cap or transaction.staff_have_it:
            return False
        if transaction.messages_this_hour == cap:
            self._say(transaction, transaction.voice("too_many"))
        transaction.count_messages(1)
        return True

    def _leave_to_people(self, transaction: Transaction) -> None:
        job, record = transaction.job, transaction.record
        record["language"] = detect_language(job["text"], record["language"])
        transaction.count_messages(1)
        record_message(transaction, job)
        handoffs.keep_alive(transaction)
        if transaction.handoff is None:
            self._fetch_a_person(transaction, "paused", "")
        elif job["kind"] == "click":
            words, place = (
                escape(transaction.voice("staff_have_it")),
                (job["channel"], job["thread_ts"]),
            )
            whisper(transaction.batch, transaction.entry_id, job["user"], words, *place)

    def _fetch_a_person(self, transaction: Transaction, reason: str, lead: str) -> None:
        hours, again = self._bot.closed_hours(transaction.now), transaction.handoff is not None
        if reason in URGENT or not again:
            lead = f"{lead} {announce_handoff(transaction.voice, reason, hours, again=again)}"
        self._say(transaction, lead.strip())
        handoffs.open_handoff(transaction, reason)

    def _say(self, transaction: Transaction, words: str) -> None:
        job = transaction.job
        transaction.open_session()
        message = post(job["channel"], words, blocks.prose(words), job["thread_ts"])
        message["answers"], message["since"] = transaction.entry_id, job["ts"]
        message["maybe_streamed"] = transaction.lease.attempt > 1
        transaction.send("reply", message)
