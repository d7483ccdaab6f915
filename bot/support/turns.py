"""One turn of the bot in Slack: gather the messages, run the graph, and queue what it says."""

import asyncio
import time
from itertools import takewhile
from typing import cast

from agent.context import Caller, Incoming
from agent.graph import Response
from agent.routing.router import looks_unfinished
from agent.state import Outcome
from bot.queue.lanes import Entry
from bot.slack.blocks import escape
from bot.slack.display import SlackDisplay
from bot.slack.intake import LONGEST_MESSAGE, Job, is_direct, question_key
from bot.slack.posts import post
from bot.slack.replies import ReplyBlocks
from bot.support import drafts, handoffs, records
from bot.support.follow_ups import plan_better_follow_ups
from bot.support.staff_replies import goes_to_customer
from bot.support.transaction import Transaction
from kb.answers.finder import MOST_QUESTIONS
from tools.ledger.request import MAX_PHOTOS

# How long a top-level message may still be the reply to the bot's question.
_QUESTION_SECONDS = 15 * 60
_WAIT_FOR_MORE_SECONDS = 1.5
_MOST_AT_ONCE = 8


class _MoreHasCome(Exception):
    """The customer wrote again before anything was shown, so one reply can cover it all."""


class _StaffHaveCome(Exception):
    pass


async def is_staff_reply(transaction: Transaction, job: Job) -> bool:
    return (
        job["kind"] == "message"
        and job["user"] != transaction.record["customer"]
        and not job["to_bot"]
        and await transaction.bot.workspace.is_staff(job["user"])
    )


def record_message(transaction: Transaction, job: Job) -> None:
    """Keep a customer's message for the team, who may have the conversation now or later."""
    record = transaction.record
    if job["user"] == record["customer"]:
        record["thread_ts"] = job["thread_ts"]
    if job["kind"] == "message":
        transaction.note(job["user"], job["text"])
        records.note_message(record, job["user"], transaction.masked(job["text"]))
        if transaction.handoff:
            handoffs.relay_to_staff(transaction, job)
        elif is_direct(job["channel"]):
            record["photos"] = [*record["photos"], *job["photos"]][-MAX_PHOTOS:]
    elif job["action"] == "ask":
        transaction.note(job["user"], job["value"])
        records.note_message(record, job["user"], job["value"])


class BotTurn:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._bot = transaction.bot
        self._lease = transaction.lease
        self._entries: list[Entry] = []

    async def run(self) -> None:
        await self._let_them_finish()
        while True:
            self._entries = self._together()
            display = SlackDisplay(
                self._bot.workspace.api,
                self._lease,
                self._jobs[-1],
                # A stream goes straight to Slack, so it would overtake posts that are waiting.
                may_stream=not (self._transaction.outbox_busy or self._transaction.draft_mode),
                look_ahead=self._look_ahead,
            )
            replied = False
            try:
                replied = await self._answer(display)
                return
            except _MoreHasCome:
                continue
            except _StaffHaveCome:
                await self._fall_silent(display)
                return
            finally:
                if display.status_may_outlast_reply or not replied:
                    await display.clear_status()

    @property
    def _jobs(self) -> list[Job]:
        return [cast(Job, entry.payload) for entry in self._entries]

    def _together(self) -> list[Entry]:
        """The first entry, and the messages right behind it that one reply can cover."""
        first = self._transaction.job

        def belongs(entry: Entry) -> bool:
            job = cast(Job, entry.payload)
            same = (job["kind"], job["user"]) == ("message", first["user"])
            return same and not job["to_others"] and len(job["text"]) <= LONGEST_MESSAGE

        cap = self._bot.desk.settings.messages_per_hour - self._transaction.messages_this_hour
        waiting = self._lease.entries[: min(_MOST_AT_ONCE, cap)]
        together = list(takewhile(belongs, waiting))
        # A search takes only so many, so the rest get the next reply.
        while sum(entry.payload["text"].count("?") for entry in together) > MOST_QUESTIONS:
            together.pop()
        return together or self._lease.entries[:1]

    async def _let_them_finish(self) -> None:
        """Only a message that looks unfinished waits; a whole question is answered at once."""
        waited_for, until = "", 0.0
        while len(self._lease.entries) < _MOST_AT_ONCE:
            last = self._together()[-1]
            if last is not self._lease.entries[-1] or last.payload["kind"] != "message":
                return
            if not looks_unfinished(last.payload["text"]):
                return
            if last.id != waited_for:
                waited_for, until = last.id, time.monotonic() + _WAIT_FOR_MORE_SECONDS
            if time.monotonic() >= until:
                return
            await asyncio.sleep(0.1)
            await self._bot.workers.lanes.peek(self._lease)

    async def _look_ahead(self, may_restart: bool) -> None:
        await self._bot.workers.lanes.peek(self._lease)
        for entry in self._lease.entries[len(self._entries) :]:
            job = cast(Job, entry.payload)
            under_card = (
                job["kind"] == "message" and job["channel"] != self._transaction.job["channel"]
            )
            claimed = job["kind"] in ("claim", "send_suggestion", "send_held")
            if under_card or claimed:
                handoff = self._transaction.handoff
                takes_over = handoff and (claimed or goes_to_customer(handoff, job))
                if takes_over and await self._bot.workspace.is_staff(job["user"]):
                    raise _StaffHaveCome
            elif await is_staff_reply(self._transaction, job):
                raise _StaffHaveCome
        if may_restart and len(self._together()) > len(self._entries):
            raise _MoreHasCome

    async def _answer(self, display: SlackDisplay) -> bool:
        """Whether a reply went to the thread."""
        transaction, desk = self._transaction, self._bot.desk
        started = time.perf_counter()
        for job in self._jobs[1:]:
            if not self._bot.is_confidential(job["channel"]):
                await desk.access.note_public_text(job["user"], job["text"])
        response = await desk.conversations.respond(
            transaction.conversation, self._caller(), list(map(_message, self._entries)), display
        )
        outcome = response.outcome
        # A turn that was saved before a crash may have covered other messages than this one.
        self._entries = [entry for entry in self._lease.entries if entry.id in outcome["handled"]]
        job, reply_id = self._jobs[-1], f"{transaction.entry_id}:reply"
        self._plan_rating(outcome.get("draft", outcome), reply_id)
        if "draft" in outcome:
            drafts.open_draft(transaction, self._jobs, outcome["draft"], reply_id)
        self._keep(outcome)
        self._queue_reply(response, display, reply_id)
        for request in outcome["refunds"]:
            transaction.batch.append(f"refund:{request}", f"{reply_id}:{request}", {"kind": "wake"})
        for alert in outcome.get("alerts", ()):
            self._bot.alerts.add(transaction.batch, alert, f":warning: {escape(alert)}")
        took = time.perf_counter() - started
        # An exchange's intent is "human", as `ask --jsonl` has always given it.
        intent = (outcome["intent"] == "human" and outcome.get("kind")) or outcome["intent"]
        trace = {**response.trace, "intent": intent, "ms": round(took * 1000)}
        await transaction.commit(
            len(self._entries),
            reply_id=reply_id,
            outcome=outcome,
            trace=trace,
            seconds=max(transaction.now - float(job["ts"]), 0) + took,
        )
        for listener in desk.trace_listeners:
            listener(trace | {"user": job["user"]})
        return bool(outcome["text"])

    def _caller(self) -> Caller:
        transaction, job = self._transaction, self._jobs[-1]
        confidential = self._bot.is_confidential(job["channel"])
        theirs = job["user"] == transaction.record["customer"] and not job.get("mentions_others")
        return Caller(
            user=job["user"],
            confidential=confidential,
            origin={
                "channel": job["channel"],
                "thread_ts": job["thread_ts"],
                "conversation": transaction.conversation,
            },
            bystander=job["kind"] == "message" and not (theirs or job["to_bot"]),
            handed_off=transaction.handoff is not None,
            closed_hours=self._bot.closed_hours(transaction.now),
            epoch=transaction.record["epoch"],
            now=int(transaction.now),
            draft_mode=transaction.draft_mode,
            delivered=transaction.record.get("delivered", []),
        )

    def _plan_rating(self, outcome: Outcome, reply_id: str) -> None:
        """The first real answer of a conversation asks whether it helped."""
        if not (outcome["text"] or outcome["private"]):
            return
        session = self._transaction.open_session()
        is_about_an_order = outcome["intent"] == "order_status" and not outcome["asking"]
        is_answer = outcome["answered"] and (outcome["question"] or is_about_an_order)
        with_people = outcome["handoff"] or self._transaction.handoff
        if is_answer and not (session["rating"] or with_people or outcome.get("unfinished")):
            session["rating"], outcome["rate"] = reply_id, True

    def _keep(self, outcome: Outcome) -> None:
        transaction, record, job = self._transaction, self._transaction.record, self._jobs[-1]
        for each in self._jobs:
            record_message(transaction, each)
        transaction.count_messages(len(self._entries))
        transaction.note("", outcome["text"])
        records.note_reply(record, outcome, sum(bool(each["text"]) for each in self._jobs))
        record["language"], record["delivered"] = outcome["language"], []
        record["question"] = outcome["question"] or record["question"]
        if outcome["handoff"]:
            # The card must not pair one person with an order that another has proved.
            if not transaction.handoff:
                record["customer"], record["thread_ts"] = job["user"], job["thread_ts"]
            if job["user"] == record["customer"]:
                handoffs.open_handoff(transaction, **outcome["handoff"])
        if not is_direct(job["channel"]):
            asked = question_key(self._bot.desk.namespace, job["channel"], job["user"])
            # Only an answer to it follows up an offer, unless a flow is waiting too.
            question = f"{'step' if outcome.get('unfinished') else outcome['asking']} "
            question += self._lease.lane
            if outcome["asking"] and not outcome["handoff"]:
                transaction.batch.run("SET", asked, question, "EX", _QUESTION_SECONDS)
                record["asking"] = True
            elif outcome["text"] and (record["asking"] or len(self._entries) > 1):
                transaction.batch.run("DEL", asked)
                record["asking"] = False

    def _queue_reply(self, response: Response, display: SlackDisplay, reply_id: str) -> None:
        transaction, outcome, job = self._transaction, response.outcome, self._jobs[-1]
        reply = ReplyBlocks(
            outcome,
            transaction.voice,
            transaction.conversation,
            job,
            reply_id,
            self._bot.desk.knowledge.library,
        )
        if outcome["text"]:
            public = reply.public()
            public["hush"], public["since"] = transaction.hush_key, transaction.job["ts"]
            display.complete(public, outcome["text"], reply.footer())
            if self._lease.attempt > 1:
                threads = {each["thread_ts"] for each in self._jobs}
                public["elsewhere"] = sorted(threads - {public.get("thread_ts", "")})
            if outcome["asking"].startswith("confirm") and self._bot.is_confidential(
                job["channel"]
            ):
                # A summary repeats their reason, and here it is no ephemeral message.
                public |= {"card": f"summary:{reply_id}", "keep": 1, "quotes": job["user"]}
            if self._bot.desk.models.suggestion:
                plan_better_follow_ups(transaction, public, response, job, reply_id)
            transaction.send("reply", public)
        if private := reply.private():
            transaction.send("private", {**private, "hush": transaction.hush_key})

    async def _fall_silent(self, display: SlackDisplay) -> None:
        transaction, job = self._transaction, self._jobs[-1]
        for each in self._jobs:
            record_message(transaction, each)
        if display.has_shown:
            closing = post(job["channel"], "", [], job["thread_ts"])
            closing["since"] = transaction.job["ts"]
            display.complete(closing, "", [])
            transaction.send("reply", closing)
        await transaction.commit(len(self._entries))


def _message(entry: Entry) -> Incoming:
    job = cast(Job, entry.payload)
    action, value, code = job.get("action", ""), job.get("value", ""), job.get("code", "")
    return Incoming(entry.id, job["text"], job.get("photos", ()), action, value, code)
