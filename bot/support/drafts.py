"""Draft mode: an answer waits on a card until staff send, edit or discard it.

A draft lives in its conversation's record, so it is settled once, in that lane's own commit.
"""

import hashlib

from agent.state import Delivered, Outcome
from bot.slack import blocks
from bot.slack.intake import Job
from bot.slack.posts import Post, post, send
from bot.slack.replies import ReplyBlocks
from bot.support import handoffs
from bot.support.draft_card import DRAFT_TITLE, draft_card, draft_name, draft_text
from bot.support.records import DraftRecord, DraftStatus, waiting_drafts
from bot.support.slack_bot import SettledDraft
from bot.support.staff_replies import refuse_click, staff_byline, staff_post
from bot.support.transaction import IDLE_SECONDS, Transaction

_EARLIER_LINES = 4
_EDITS_KEPT = 10  # so that they can still be saved as FAQs


def open_draft(transaction: Transaction, jobs: list[Job], reply: Outcome, reply_id: str) -> None:
    """Call it before the jobs' words are added to the transcript."""
    job, record = jobs[-1], transaction.record
    asked = "\n".join(filter(None, (each["text"] for each in jobs if each["kind"] == "message")))
    draft = DraftRecord(
        id=hashlib.sha256(reply_id.encode()).hexdigest()[:10],
        status="waiting",
        user=job["user"],
        channel=job["channel"],
        thread_ts=job["thread_ts"],
        opened=transaction.now,
        transcript=[line for line in record["transcript"] if line[0] in ("", job["user"])][
            -_EARLIER_LINES:
        ],
        asked=transaction.masked(asked or reply["question"]),
        reply=reply,
        reply_id=reply_id,
        staff="",
        answer="",
    )
    if not waiting_drafts(record):
        _chase_in(transaction, transaction.bot.desk.settings.remind_after_minutes * 60)
    record["drafts"] = [*record.get("drafts", []), draft]
    _show(transaction, draft)


async def click(transaction: Transaction) -> None:
    """Send, Discard, or the form behind Edit."""
    job = transaction.job
    draft = next(
        (each for each in waiting_drafts(transaction.record) if each["id"] == job["value"]), None
    )
    if not await transaction.bot.workspace.is_staff(job["user"]):
        refuse_click(transaction, "Only staff can do that.")
    elif draft is None:
        refuse_click(transaction, "That draft has been dealt with already, so nothing was sent.")
    elif job["kind"] == "discard_draft":
        _settle(transaction, draft, "discarded")
        # They were told that the team has their question, so somebody still owes them a reply.
        if not transaction.handoff:
            transaction.record["customer"], transaction.record["thread_ts"] = (
                draft["user"],
                draft["thread_ts"],
            )
            transaction.record["unmet"] = [[draft["user"], draft["asked"]]]
            transaction.record["question"] = draft["reply"]["question"]
            handoffs.open_handoff(transaction, "discarded")
    else:
        typed = job.get("text", "")
        draft["answer"] = typed if typed.split() != draft_text(draft).split() else ""
        await _deliver(transaction, draft)
        _settle(transaction, draft, "edited" if draft["answer"] else "sent")


def discard_theirs(transaction: Transaction) -> None:
    """Staff have resolved the customer's hand-off, so the bot's answers would come too late."""
    for draft in waiting_drafts(transaction.record):
        if draft["user"] == transaction.record["customer"]:
            _settle(transaction, draft, "discarded")


def tick(transaction: Transaction) -> None:
    """One reminder for a conversation, under its oldest draft."""
    if not (waiting := waiting_drafts(transaction.record)):
        transaction.batch.run("ZREM", transaction.bot.key("drafts"), transaction.conversation)
        return
    words = f":alarm_clock: <@{waiting[0]['user']}> is still waiting for this answer."
    reminder = post(
        transaction.bot.workspace.managers_channel, DRAFT_TITLE, [blocks.section(words)]
    )
    reminder |= {"under": draft_name(waiting[0]), "broadcast": True}
    send(transaction.batch, draft_name(waiting[0]), f"{transaction.entry_id}:reminder", reminder)
    _chase_in(transaction, handoffs.DAY)


def show_again(transaction: Transaction) -> None:
    for draft in waiting_drafts(transaction.record):
        _show(transaction, draft)


async def _deliver(transaction: Transaction, draft: DraftRecord) -> None:
    bot, reply, words = transaction.bot, draft["reply"], draft_text(draft)
    await bot.workspace.check_privacy(draft["channel"])
    voice = bot.desk.wording.voice(reply["language"])
    thread = Post(channel=draft["channel"], thread_ts=draft["thread_ts"])
    place = thread
    if reply["private"] and not bot.is_confidential(draft["channel"]):
        # An ephemeral message would be lost on someone who has left by now.
        place = Post(channel=draft["user"])
        transaction.send("pointer", {**post("", voice("answered_directly")), **thread})
    if draft["answer"]:
        message = staff_post(place, await staff_byline(transaction), words)
        reply["asking"], reply["buttons"] = "", []
    else:
        asker = Job(kind="message", user=draft["user"], channel="", thread_ts="", ts="")
        asker |= {"channel": draft["channel"], "thread_ts": draft["thread_ts"]}
        shown: Outcome = {**reply, "text": words, "private": ""}
        library = bot.desk.knowledge.library
        message = ReplyBlocks(
            shown, voice, transaction.conversation, asker, draft["reply_id"], library
        ).public()
        del message["thread_ts"]
    transaction.send("answer", {**message, **place})
    transaction.note("", words)
    said = Delivered(
        user=draft["user"],
        text=words,
        private=bool(reply["private"]),
        asking=reply["asking"],
        buttons=reply["buttons"],
    )
    transaction.record["delivered"] = [*transaction.record.get("delivered", []), said]
    if reply["answered"] or draft["answer"]:
        transaction.record["unmet"] = []


def _settle(transaction: Transaction, draft: DraftRecord, status: DraftStatus) -> None:
    record = transaction.record
    draft["status"], draft["staff"] = status, transaction.job["user"]
    _show(transaction, draft)
    transaction.settled.append(SettledDraft(draft["reply_id"], status, draft["reply"]))
    edited = [each for each in record["drafts"] if each["status"] == "edited"]
    record["drafts"] = [*edited[-_EDITS_KEPT:], *waiting_drafts(record)]
    if not waiting_drafts(record):
        transaction.batch.run("ZREM", transaction.bot.key("drafts"), transaction.conversation)


def _show(transaction: Transaction, draft: DraftRecord) -> None:
    workspace, name = transaction.bot.workspace, draft_name(draft)
    body = draft_card(workspace, transaction.conversation, draft)
    card = post(workspace.managers_channel, DRAFT_TITLE, body)
    card |= {"card": name, "keep": IDLE_SECONDS, "quotes": draft["user"]}
    send(transaction.batch, name, f"{transaction.entry_id}:{name}:{draft['status']}", card)


def _chase_in(transaction: Transaction, seconds: float) -> None:
    due = transaction.now + seconds
    transaction.batch.run("ZADD", transaction.bot.key("drafts"), due, transaction.conversation)
