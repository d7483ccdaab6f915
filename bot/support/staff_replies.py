"""What staff say to a customer from a hand-off's card: in its thread, or with its buttons."""

import re

from bot.slack import blocks
from bot.slack.intake import LONGEST_MESSAGE, Job, is_direct
from bot.slack.markup import escape
from bot.slack.posts import Post, card_key, post, whisper
from bot.support import handoffs
from bot.support.handoff_card import card_name, suggestion_id
from bot.support.photos import copy_photos
from bot.support.talk import Sitting

# A name that Slack did not turn into a mention. An e-mail address is none.
_TYPED_MENTION = re.compile(r"(?<![\w./+-])@\w")


def is_note(job: Job) -> bool:
    """A message under a card that mentions anyone is meant for the team."""
    return job.get("has_mention", False) or _TYPED_MENTION.search(job["text"]) is not None


async def relay(sitting: Sitting) -> None:
    """A message under a card. Its writer is always told what became of it."""
    job, talk = sitting.job, sitting.talk
    if not (receipt := await _held_back(sitting)):
        await _reply(sitting, job["text"])
        byline = await staff_byline(sitting)
        copy_photos(sitting.batch, sitting.conversation, job["photos"], _place(sitting), byline)
        where = "as a direct message" if is_direct(talk["channel"]) else "in their thread"
        receipt = f":outbox_tray: Sent to <@{talk['customer']}> {where}."
    whisper(sitting.batch, sitting.entry_id, job["user"], receipt, job["channel"], job["thread_ts"])


async def send_suggestion(sitting: Sitting) -> None:
    """Send, or the form behind Edit."""
    job, handoff = sitting.job, sitting.handoff
    if not await sitting.office.workspace.is_staff(job["user"]):
        refuse_click(sitting, "Only staff can do that.")
    elif not (handoff and handoff.get("suggestion") and suggestion_id(handoff) == job["value"]):
        refuse_click(sitting, "That suggestion has been used or withdrawn, so nothing was sent.")
    else:
        words = job.get("text") or handoff["suggestion"]
        await _reply(sitting, words)
        record = [blocks.context(f"<@{job['user']}> sent:"), *blocks.prose(words)]
        handoffs.under_card(sitting, handoff, "sent", post("", "A reply was sent.", record))


def refuse_click(sitting: Sitting, words: str) -> None:
    """What they typed in a form comes back to them, so it is not lost."""
    job = sitting.job
    if typed := job.get("text"):
        words += f" You wrote:\n{escape(typed)}"
    whisper(sitting.batch, sitting.entry_id, job["user"], words, job["channel"])


async def staff_byline(sitting: Sitting) -> str:
    name = await sitting.office.workspace.name_of(sitting.job["user"])
    return sitting.voice("from_staff", name=name)


def staff_post(place: Post, byline: str, words: str) -> Post:
    body = [blocks.context(escape(byline)), *blocks.prose(words)]
    return {**post("", f"{byline} {words}", body), **place}


async def _held_back(sitting: Sitting) -> str:
    """Why the message does not go to the customer; "" if it does."""
    job, office, handoff = sitting.job, sitting.office, sitting.handoff
    key = handoff and card_key(office.desk.namespace, card_name(handoff))
    if job["kind"] == "edit":
        return "An edit is not sent to the customer. To correct a reply, write a new one."
    if not key or await office.desk.redis.get(key) != f"{job['channel']} {job['thread_ts']}":
        return "This hand-off is closed or has moved, so that was not sent to the customer."
    if is_note(job):
        return (
            ":lock: That mentions someone, so it stays with the team and was not sent to the "
            "customer. To send it, write it again without the @."
        )
    if not await office.workspace.is_staff(job["user"]):
        return "Only staff can write to customers, so that was not sent."
    if len(job["text"]) > LONGEST_MESSAGE:
        return f"That was not sent. Please keep a message under {LONGEST_MESSAGE:,} characters."
    if not (job["text"] or job["photos"]):
        return "That has no words or files of its own, so it was not sent to the customer."
    return ""


async def _reply(sitting: Sitting, words: str) -> None:
    handoffs.take_over(sitting, sitting.job["user"], words)
    if words:
        sitting.send("relay", staff_post(_place(sitting), await staff_byline(sitting), words))


def _place(sitting: Sitting) -> Post:
    talk = sitting.talk
    if is_direct(talk["channel"]):
        return Post(channel=talk["channel"])
    return Post(channel=talk["channel"], thread_ts=talk["thread_ts"])
