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
from bot.support.office import SettledDraft
from bot.support.staff_replies import refuse_click, staff_byline, staff_post
from bot.support.talk import IDLE_SECONDS, DraftRecord, DraftStatus, Sitting, waiting_drafts

_EARLIER_LINES = 4
_EDITS_KEPT = 10  # so that they can still be saved as FAQs


def open_draft(sitting: Sitting, jobs: list[Job], reply: Outcome, reply_id: str) -> None:
    """Call it before the jobs' words are added to the transcript."""
    job, talk = jobs[-1], sitting.talk
    asked = "\n".join(filter(None, (each["text"] for each in jobs if each["kind"] == "message")))
    draft = DraftRecord(
        id=hashlib.sha256(reply_id.encode()).hexdigest()[:10],
        status="waiting",
        user=job["user"],
        channel=job["channel"],
        thread_ts=job["thread_ts"],
        opened=sitting.now,
        transcript=[line for line in talk["transcript"] if line[0] in ("", job["user"])][
            -_EARLIER_LINES:
        ],
        asked=sitting.masked(asked or reply["question"]),
        reply=reply,
        reply_id=reply_id,
        staff="",
        answer="",
    )
    if not waiting_drafts(talk):
        _chase_in(sitting, sitting.office.desk.settings.remind_after_minutes * 60)
    talk["drafts"] = [*talk.get("drafts", []), draft]
    _show(sitting, draft)


async def click(sitting: Sitting) -> None:
    """Send, Discard, or the form behind Edit."""
    job = sitting.job
    draft = next(
        (each for each in waiting_drafts(sitting.talk) if each["id"] == job["value"]), None
    )
    if not await sitting.office.workspace.is_staff(job["user"]):
        refuse_click(sitting, "Only staff can do that.")
    elif draft is None:
        refuse_click(sitting, "That draft has been dealt with already, so nothing was sent.")
    elif job["kind"] == "discard_draft":
        _settle(sitting, draft, "discarded")
        # They were told that the team has their question, so somebody still owes them a reply.
        if not sitting.handoff:
            sitting.talk["customer"], sitting.talk["thread_ts"] = draft["user"], draft["thread_ts"]
            sitting.talk["unmet"] = [[draft["user"], draft["asked"]]]
            sitting.talk["question"] = draft["reply"]["question"]
            handoffs.open_handoff(sitting, "discarded")
    else:
        typed = job.get("text", "")
        draft["answer"] = typed if typed.split() != draft_text(draft).split() else ""
        await _deliver(sitting, draft)
        _settle(sitting, draft, "edited" if draft["answer"] else "sent")


def discard_theirs(sitting: Sitting) -> None:
    """Staff have resolved the customer's hand-off, so the bot's answers would come too late."""
    for draft in waiting_drafts(sitting.talk):
        if draft["user"] == sitting.talk["customer"]:
            _settle(sitting, draft, "discarded")


def tick(sitting: Sitting) -> None:
    """One reminder for a conversation, under its oldest draft."""
    if not (waiting := waiting_drafts(sitting.talk)):
        sitting.batch.run("ZREM", sitting.office.key("drafts"), sitting.conversation)
        return
    words = f":alarm_clock: <@{waiting[0]['user']}> is still waiting for this answer."
    reminder = post(sitting.office.workspace.managers_channel, DRAFT_TITLE, [blocks.section(words)])
    reminder |= {"under": draft_name(waiting[0]), "broadcast": True}
    send(sitting.batch, draft_name(waiting[0]), f"{sitting.entry_id}:reminder", reminder)
    _chase_in(sitting, handoffs.DAY)


def show_again(sitting: Sitting) -> None:
    for draft in waiting_drafts(sitting.talk):
        _show(sitting, draft)


async def _deliver(sitting: Sitting, draft: DraftRecord) -> None:
    office, reply, words = sitting.office, draft["reply"], draft_text(draft)
    await office.workspace.check_privacy(draft["channel"])
    voice = office.desk.wording.voice(reply["language"])
    thread = Post(channel=draft["channel"], thread_ts=draft["thread_ts"])
    place = thread
    if reply["private"] and not office.is_confidential(draft["channel"]):
        # An ephemeral message would be lost on someone who has left by now.
        place = Post(channel=draft["user"])
        sitting.send("pointer", {**post("", voice("answered_directly")), **thread})
    if draft["answer"]:
        message = staff_post(place, await staff_byline(sitting), words)
        reply["asking"], reply["buttons"] = "", []
    else:
        asker = Job(kind="message", user=draft["user"], channel="", thread_ts="", ts="")
        asker |= {"channel": draft["channel"], "thread_ts": draft["thread_ts"]}
        shown: Outcome = {**reply, "text": words, "private": ""}
        library = office.desk.knowledge.library
        message = ReplyBlocks(
            shown, voice, sitting.conversation, asker, draft["reply_id"], library
        ).public()
        del message["thread_ts"]
    sitting.send("answer", {**message, **place})
    sitting.note("", words)
    said = Delivered(
        user=draft["user"],
        text=words,
        private=bool(reply["private"]),
        asking=reply["asking"],
        buttons=reply["buttons"],
    )
    sitting.talk["delivered"] = [*sitting.talk.get("delivered", []), said]
    if reply["answered"] or draft["answer"]:
        sitting.talk["unmet"] = []


def _settle(sitting: Sitting, draft: DraftRecord, status: DraftStatus) -> None:
    talk = sitting.talk
    draft["status"], draft["staff"] = status, sitting.job["user"]
    _show(sitting, draft)
    sitting.settled.append(SettledDraft(draft["reply_id"], status, draft["reply"]))
    edited = [each for each in talk["drafts"] if each["status"] == "edited"]
    talk["drafts"] = [*edited[-_EDITS_KEPT:], *waiting_drafts(talk)]
    if not waiting_drafts(talk):
        sitting.batch.run("ZREM", sitting.office.key("drafts"), sitting.conversation)


def _show(sitting: Sitting, draft: DraftRecord) -> None:
    workspace, name = sitting.office.workspace, draft_name(draft)
    body = draft_card(workspace, sitting.conversation, draft)
    card = post(workspace.managers_channel, DRAFT_TITLE, body)
    card |= {"card": name, "keep": IDLE_SECONDS, "quotes": draft["user"]}
    send(sitting.batch, name, f"{sitting.entry_id}:{name}:{draft['status']}", card)


def _chase_in(sitting: Sitting, seconds: float) -> None:
    due = sitting.now + seconds
    sitting.batch.run("ZADD", sitting.office.key("drafts"), due, sitting.conversation)
