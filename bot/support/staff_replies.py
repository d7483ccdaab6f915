"""What staff say to a customer from a hand-off's card: in its thread, or with its buttons."""

import re

from bot.slack import blocks
from bot.slack.blocks import escape
from bot.slack.intake import LONGEST_MESSAGE, Job, is_direct
from bot.slack.posts import Post, card_key, post, send, whisper
from bot.support import handoffs
from bot.support.handoff_card import HANDOFF_ACTION, asks_before_sending, card_name, suggestion_id
from bot.support.photos import copy_photos
from bot.support.records import HandoffRecord
from bot.support.transaction import Transaction
from kb.sentences import clip

# A name that Slack did not turn into a mention. An e-mail address is none.
_TYPED_MENTION = re.compile(r"(?<![\w./+-])@\w")
_MOST_HELD = 5
_QUOTED_LENGTH = 300
_NOTE_KEPT = (
    ":lock: That mentions someone, so it stays with the team and was not sent to the customer. "
    "To send it, write it again without the @."
)
_MAY_BE_A_NOTE = ":lock: The customer has not seen this. It stays with the team unless you send it."


def goes_to_customer(handoff: HandoffRecord, job: Job) -> bool:
    """Whether a message under the card is sent without asking its writer.

    What follows a note, or comes from a colleague of the one who has the card, is as likely
    to be meant for the team.
    """
    is_theirs = handoff["staff"] == job["user"]
    return is_theirs and not (_is_note(job) or asks_before_sending(handoff))


async def relay(transaction: Transaction) -> None:
    """A message under a card. Its writer is always told what became of it."""
    job, handoff = transaction.job, transaction.handoff
    if (refusal := await _held_back(transaction)) or handoff is None:
        _tell_writer(transaction, job, refusal)
    elif _is_note(job):
        _discuss(transaction, handoff)
        _tell_writer(transaction, job, _NOTE_KEPT)
    elif goes_to_customer(handoff, job):
        await _pass_on(transaction, job)
    else:
        held = [*handoff.get("held", {}).items(), (job["ts"], job)]
        handoff["held"] = dict(held[-_MOST_HELD:])
        _discuss(transaction, handoff)
        value = f"{transaction.conversation} {job['ts']}"
        button = blocks.button("Send to the customer", f"{HANDOFF_ACTION}:send_held", value)
        shown = blocks.verbatim(clip(job["text"], _QUOTED_LENGTH)) if job["text"] else []
        body = [blocks.section(_MAY_BE_A_NOTE), *shown, *blocks.actions([button])]
        question = post(job["channel"], _MAY_BE_A_NOTE, body, job["thread_ts"])
        send(
            transaction.batch,
            job["user"],
            transaction.entry_id,
            {**question, "only_for": job["user"]},
        )


async def send_held(transaction: Transaction) -> None:
    """Its writer says that it was for the customer after all."""
    job, handoff = transaction.job, transaction.handoff
    held = handoff.get("held", {}).get(job["value"]) if handoff else None
    if handoff and held and held["user"] == job["user"]:
        del handoff["held"][job["value"]]
        handoff["in_discussion"] = False
        await _pass_on(transaction, held)
        handoffs.show(transaction, handoff)
    else:
        refuse_click(
            transaction, "That has been sent already, or is out of date, so nothing was sent."
        )


async def send_suggestion(transaction: Transaction) -> None:
    """Send, or the form behind Edit."""
    job, handoff = transaction.job, transaction.handoff
    if not await transaction.bot.workspace.is_staff(job["user"]):
        refuse_click(transaction, "Only staff can do that.")
    elif not (handoff and handoff.get("suggestion") and suggestion_id(handoff) == job["value"]):
        refuse_click(
            transaction, "That suggestion has been used or withdrawn, so nothing was sent."
        )
    else:
        words = job.get("text") or handoff["suggestion"]
        await _reply(transaction, words)
        summary = [blocks.context(f"<@{job['user']}> sent:"), *blocks.prose(words)]
        handoffs.under_card(transaction, handoff, "sent", post("", "A reply was sent.", summary))


def refuse_click(transaction: Transaction, words: str) -> None:
    """What they typed in a form comes back to them, so it is not lost."""
    job = transaction.job
    if typed := job.get("text"):
        words += f" You wrote:\n{escape(typed)}"
    whisper(transaction.batch, transaction.entry_id, job["user"], words, job["channel"])


async def staff_byline(transaction: Transaction) -> str:
    name = await transaction.bot.workspace.name_of(transaction.job["user"])
    return transaction.voice("from_staff", name=name)


def staff_post(place: Post, byline: str, words: str) -> Post:
    body = [blocks.context(escape(byline)), *blocks.prose(words)]
    return {**post("", f"{byline} {words}", body), **place}


async def _held_back(transaction: Transaction) -> str:
    """Why the message cannot go to the customer; "" if it can."""
    job, bot, handoff = transaction.job, transaction.bot, transaction.handoff
    key = handoff and card_key(bot.desk.namespace, card_name(handoff))
    if job["kind"] == "edit":
        return "An edit is not sent to the customer. To correct a reply, write a new one."
    if not key or await bot.desk.redis.get(key) != f"{job['channel']} {job['thread_ts']}":
        return "This hand-off is closed or has moved, so that was not sent to the customer."
    if not await bot.workspace.is_staff(job["user"]):
        return "Only staff can write to customers, so that was not sent."
    if len(job["text"]) > LONGEST_MESSAGE:
        return f"That was not sent. Please keep a message under {LONGEST_MESSAGE:,} characters."
    if not (job["text"] or job["photos"]):
        return "That has no words or files of its own, so it was not sent to the customer."
    return ""


def _discuss(transaction: Transaction, handoff: HandoffRecord) -> None:
    """The card always says what will become of the next message under it."""
    if not handoff.get("in_discussion"):
        handoff["in_discussion"] = True
        handoffs.show(transaction, handoff)


def _is_note(job: Job) -> bool:
    """A message under a card that mentions anyone is meant for the team."""
    return job.get("has_mention", False) or _TYPED_MENTION.search(job["text"]) is not None


async def _pass_on(transaction: Transaction, job: Job) -> None:
    record = transaction.record
    await _reply(transaction, job["text"])
    byline = await staff_byline(transaction)
    copy_photos(
        transaction.batch, transaction.conversation, job["photos"], _place(transaction), byline
    )
    in_thread = "in their thread, where everyone in the channel can read it"
    where = "as a direct message" if is_direct(record["channel"]) else in_thread
    _tell_writer(transaction, job, f":outbox_tray: Sent to <@{record['customer']}> {where}.")


def _tell_writer(transaction: Transaction, job: Job, words: str) -> None:
    whisper(
        transaction.batch,
        transaction.entry_id,
        job["user"],
        words,
        job["channel"],
        job["thread_ts"],
    )


async def _reply(transaction: Transaction, words: str) -> None:
    handoffs.take_over(transaction, transaction.job["user"], words)
    if words:
        transaction.send(
            "relay", staff_post(_place(transaction), await staff_byline(transaction), words)
        )


def _place(transaction: Transaction) -> Post:
    record = transaction.record
    if is_direct(record["channel"]):
        return Post(channel=record["channel"])
    return Post(channel=record["channel"], thread_ts=record["thread_ts"])
