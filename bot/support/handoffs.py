"""Hand-offs: opening one, staff taking over, passing on the customer's words, closing it."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from agent.routing.escalation import is_graver
from agent.state import Photo
from bot.slack import blocks
from bot.slack.intake import Job, question_key
from bot.slack.posts import Post, post, send, whisper
from bot.support import records
from bot.support.handoff_card import REASONS, card_name, handoff_card, handoff_title, is_urgent
from bot.support.home_refresh import refresh_home
from bot.support.photos import copy_photos
from bot.support.records import HandoffRecord
from bot.support.transaction import IDLE_SECONDS, Transaction
from tools.text import without_contact_details

DAY = 24 * 3600
_URGENT_AGAIN_SECONDS = 2 * 3600
_LONGEST_ANSWER = 2500


def open_handoff(
    transaction: Transaction, reason: str, order: str = "", named: str = ""
) -> HandoffRecord:
    """Post a card, unless there is an open one: that only gains the order, or urgency."""
    record = transaction.record
    if handoff := transaction.handoff:
        graver = is_graver(reason, handoff["reason"])
        if graver:
            handoff |= {"reason": reason, "wants": records.wants(record), "suggestion": ""}
            handoff["tried"] = record.get("tried", [])
            _ask_for_suggestion(transaction, handoff)
        if graver or (order and order != handoff["order"]):
            handoff["order"], handoff["named"] = order or handoff["order"], named
            show(transaction, handoff)
        if graver:  # an edit to the card notifies nobody
            _call_out(transaction, handoff, f":rotating_light: Now urgent. {REASONS[reason]}.")
            _chase_later(transaction, handoff)
        return handoff
    handoff = record["handoff"] = _new(transaction, reason, order)
    handoff["named"] = named
    _chase_later(transaction, handoff)
    _ask_for_suggestion(transaction, handoff)
    show(transaction, handoff)
    return handoff


def take_over(transaction: Transaction, staff: str, words: str = "") -> None:
    record, bot = transaction.record, transaction.bot
    handoff = record["handoff"] = transaction.handoff or _new(transaction, "takeover", "")
    if words:
        handoff["answer"] = f"{handoff['answer']}\n{words}".strip()[:_LONGEST_ANSWER]
    was_waiting, had_suggestion = (
        handoff["status"] != "staff",
        words and handoff.pop("suggestion", ""),
    )
    if was_waiting:
        handoff["status"], handoff["staff"] = "staff", staff
        transaction.batch.run("DEL", question_key(bot.desk.namespace, *_customer_at(transaction)))
    if was_waiting or had_suggestion:
        show(transaction, handoff)
    keep_alive(transaction)


def show_again(transaction: Transaction) -> None:
    """For a new card, which will not have what was relayed under the old one."""
    if handoff := transaction.handoff:
        handoff["transcript"] = transaction.record["transcript"]
        show(transaction, handoff)


def keep_alive(transaction: Transaction) -> None:
    """Any message puts off the end of a takeover by another day."""
    if transaction.handoff and transaction.staff_have_it:
        transaction.handoff["active"] = transaction.now
        transaction.batch.run("SET", transaction.hush_key, "", "EX", DAY)
        _look_again(transaction, DAY)


def close_if_idle(transaction: Transaction) -> None:
    """For a conversation that staff have."""
    handoff = transaction.handoff
    if handoff and transaction.now - handoff["active"] >= DAY:
        _close(transaction, handoff, "expired")


def tick(transaction: Transaction) -> None:
    """A hand-off's timer has run out."""
    handoff, bot = transaction.handoff, transaction.bot
    if handoff is None:
        transaction.batch.run("ZREM", bot.key("handoffs"), transaction.conversation)
    elif handoff["status"] == "staff":
        _look_again(transaction, handoff["active"] + DAY - transaction.now)
    else:
        mark = ":rotating_light: Urgent:" if is_urgent(handoff) else ":alarm_clock:"
        words = f"{mark} <@{transaction.record['customer']}> is still waiting for a person."
        _call_out(transaction, handoff, words)
        _look_again(transaction, _URGENT_AGAIN_SECONDS if is_urgent(handoff) else DAY)


async def click(transaction: Transaction) -> None:
    """Claim or Resolve."""
    job, handoff = transaction.job, transaction.handoff
    if not await transaction.bot.workspace.is_staff(job["user"]):
        answer = "Only staff can do that."
    elif handoff is None or handoff["id"] != job["value"]:
        answer = "That hand-off is already closed."
    elif job["kind"] == "resolve":
        handoff["staff"], answer = job["user"], ""
        _close(transaction, handoff, "resolved")
    elif handoff["status"] == "staff":
        answer = f"<@{handoff['staff']}> has already claimed it."
    else:
        take_over(transaction, job["user"])
        answer = ""
    if job["surface"] == "list":
        answer = answer or ("Resolved." if job["kind"] == "resolve" else "It's yours.")
    if answer:
        whisper(transaction.batch, transaction.entry_id, job["user"], answer, job["channel"])
    refresh_home(transaction.batch, transaction.entry_id, job["user"], job["surface"])


def relay_to_staff(transaction: Transaction, job: Job) -> None:
    """What the customer writes goes under the card, where staff can answer it."""
    if (handoff := transaction.handoff) and job["user"] == transaction.record["customer"]:
        if job["text"]:
            # Until staff have it, an address is proof for the bot. Then they may have asked for it.
            words = job["text"] if transaction.staff_have_it else transaction.masked(job["text"])
            said = [blocks.context(f"<@{job['user']}> wrote:"), *blocks.verbatim(words)]
            under_card(
                transaction, handoff, f"relay:{job['ts']}", post("", "The customer wrote.", said)
            )
        _copy_photos(transaction, handoff, job["photos"])


def add_suggestion(transaction: Transaction) -> None:
    """The model has written one. It is of no use once staff have replied."""
    job, handoff = transaction.job, transaction.handoff
    if handoff and handoff["id"] == job["value"] and job["text"] and not handoff["answer"]:
        handoff["suggestion"] = job["text"]
        show(transaction, handoff)


def _new(transaction: Transaction, reason: str, order: str) -> HandoffRecord:
    record = transaction.record
    said = [words for who, words in record["transcript"] if who == record["customer"]]
    longest, library = max(said, key=len, default=""), transaction.bot.desk.knowledge.library
    question = record["question"] or without_contact_details(longest, library.publishes)
    return HandoffRecord(
        id=hashlib.sha256(transaction.entry_id.encode()).hexdigest()[:10],
        status="waiting",
        reason=reason,
        order=order,
        staff="",
        opened=transaction.now,
        active=transaction.now,
        question=question,
        answer="",
        transcript=record["transcript"],
        wants=records.wants(record),
        tried=record.get("tried", []),
    )


def _close(
    transaction: Transaction, handoff: HandoffRecord, status: Literal["resolved", "expired"]
) -> None:
    handoff["status"], handoff["held"] = status, {}
    show(transaction, handoff)
    record = transaction.record
    record["epoch"], record["transcript"], record["question"] = record["epoch"] + 1, [], ""
    record["unmet"], record["tried"], record["delivered"], handoff["suggestion"] = [], [], [], ""
    transaction.batch.run("DEL", transaction.hush_key)
    transaction.batch.run("ZREM", transaction.bot.key("handoffs"), transaction.conversation)


def show(transaction: Transaction, handoff: HandoffRecord) -> None:
    workspace, record = transaction.bot.workspace, transaction.record
    body = handoff_card(workspace, transaction.conversation, record, handoff)
    card = post(workspace.managers_channel, handoff_title(handoff), body)
    card["card"], card["keep"] = card_name(handoff), IDLE_SECONDS
    card["quotes"], card["replies_to"] = record["customer"], transaction.lease.lane
    photos, record["photos"] = record["photos"], []
    post_id = f"{transaction.entry_id}:{card_name(handoff)}:{handoff['status']}"
    send(transaction.batch, card_name(handoff), post_id, card)
    _copy_photos(transaction, handoff, photos)


def under_card(transaction: Transaction, handoff: HandoffRecord, name: str, message: Post) -> None:
    message |= {"channel": transaction.bot.workspace.managers_channel, "under": card_name(handoff)}
    send(transaction.batch, card_name(handoff), f"{transaction.entry_id}:{name}", message)


def _call_out(transaction: Transaction, handoff: HandoffRecord, words: str) -> None:
    """Under the card, and in the channel too."""
    message = post("", f"{handoff_title(handoff)}, and is waiting.", [blocks.section(words)])
    under_card(transaction, handoff, "reminder", {**message, "broadcast": True})


def _chase_later(transaction: Transaction, handoff: HandoffRecord) -> None:
    settings = transaction.bot.desk.settings
    minutes = settings.remind_after_minutes
    if is_urgent(handoff):
        minutes = min(minutes, settings.remind_urgent_after_minutes)
    _look_again(transaction, minutes * 60)


def _copy_photos(transaction: Transaction, handoff: HandoffRecord, photos: Sequence[Photo]) -> None:
    place = Post(channel=transaction.bot.workspace.managers_channel, under=card_name(handoff))
    copy_photos(transaction.batch, card_name(handoff), photos, place, "The customer sent a file.")


def _look_again(transaction: Transaction, seconds: float) -> None:
    due = transaction.now + seconds
    transaction.batch.run("ZADD", transaction.bot.key("handoffs"), due, transaction.conversation)


def _ask_for_suggestion(transaction: Transaction, handoff: HandoffRecord) -> None:
    # A pause stops the model too.
    if transaction.bot.desk.models.answer and not transaction.paused:
        work = {"conversation": transaction.conversation}
        transaction.batch.append(
            f"staff_reply:{handoff['id']}", f"{transaction.entry_id}:suggest", work
        )


def _customer_at(transaction: Transaction) -> tuple[str, str]:
    return transaction.record["channel"], transaction.record["customer"]
