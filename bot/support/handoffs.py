"""Hand-offs: opening one, staff taking over, passing on the customer's words, closing it."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from agent.escalation import is_graver
from agent.privacy import without_contact_details
from agent.state import Photo
from bot.slack import blocks
from bot.slack.intake import Job, question_key
from bot.slack.posts import Post, post, send, whisper
from bot.support import briefing
from bot.support.handoff_card import REASONS, card_name, handoff_card, handoff_title, is_urgent
from bot.support.home_refresh import refresh_home
from bot.support.photos import copy_photos
from bot.support.talk import IDLE_SECONDS, HandoffRecord, Sitting

DAY = 24 * 3600
_URGENT_AGAIN_SECONDS = 2 * 3600
_LONGEST_ANSWER = 2500


def open_handoff(sitting: Sitting, reason: str, order: str = "", named: str = "") -> HandoffRecord:
    """Post a card, unless there is an open one: that only gains the order, or urgency."""
    talk = sitting.talk
    if handoff := sitting.handoff:
        graver = is_graver(reason, handoff["reason"])
        if graver:
            handoff |= {"reason": reason, "wants": briefing.wants(talk), "suggestion": ""}
            handoff["tried"] = talk.get("tried", [])
            _ask_for_suggestion(sitting, handoff)
        if graver or (order and order != handoff["order"]):
            handoff["order"], handoff["named"] = order or handoff["order"], named
            _show(sitting, handoff)
        if graver:  # an edit to the card notifies nobody
            _call_out(sitting, handoff, f":rotating_light: Now urgent. {REASONS[reason]}.")
            _chase_later(sitting, handoff)
        return handoff
    handoff = talk["handoff"] = _new(sitting, reason, order)
    handoff["named"] = named
    _chase_later(sitting, handoff)
    _ask_for_suggestion(sitting, handoff)
    _show(sitting, handoff)
    return handoff


def take_over(sitting: Sitting, staff: str, words: str = "") -> None:
    talk, office = sitting.talk, sitting.office
    handoff = talk["handoff"] = sitting.handoff or _new(sitting, "takeover", "")
    if words:
        handoff["answer"] = f"{handoff['answer']}\n{words}".strip()[:_LONGEST_ANSWER]
    was_waiting, had_suggestion = (
        handoff["status"] != "staff",
        words and handoff.pop("suggestion", ""),
    )
    if was_waiting:
        handoff["status"], handoff["staff"] = "staff", staff
        sitting.batch.run("DEL", question_key(office.desk.namespace, *_customer_at(sitting)))
    if was_waiting or had_suggestion:
        _show(sitting, handoff)
    keep_alive(sitting)


def show_again(sitting: Sitting) -> None:
    """For a new card, which will not have what was relayed under the old one."""
    if handoff := sitting.handoff:
        handoff["transcript"] = sitting.talk["transcript"]
        _show(sitting, handoff)


def keep_alive(sitting: Sitting) -> None:
    """Any message puts off the end of a takeover by another day."""
    if sitting.handoff and sitting.staff_have_it:
        sitting.handoff["active"] = sitting.now
        sitting.batch.run("SET", hush_key(sitting), "", "EX", DAY)
        _look_again(sitting, DAY)


def close_if_idle(sitting: Sitting) -> None:
    handoff = sitting.handoff
    if handoff and sitting.staff_have_it and sitting.now - handoff["active"] >= DAY:
        _close(sitting, handoff, "expired")


def hush_key(sitting: Sitting) -> str:
    return sitting.office.key("hush", sitting.conversation)


def tick(sitting: Sitting) -> None:
    """A hand-off's timer has run out."""
    handoff, office = sitting.handoff, sitting.office
    if handoff is None:
        sitting.batch.run("ZREM", office.key("handoffs"), sitting.conversation)
    elif handoff["status"] == "staff":
        _look_again(sitting, handoff["active"] + DAY - sitting.now)
    else:
        mark = ":rotating_light: Urgent:" if is_urgent(handoff) else ":alarm_clock:"
        words = f"{mark} <@{sitting.talk['customer']}> is still waiting for a person."
        _call_out(sitting, handoff, words)
        _look_again(sitting, _URGENT_AGAIN_SECONDS if is_urgent(handoff) else DAY)


async def click(sitting: Sitting) -> None:
    """Claim or Resolve."""
    job, handoff = sitting.job, sitting.handoff
    if not await sitting.office.workspace.is_staff(job["user"]):
        answer = "Only staff can do that."
    elif handoff is None or handoff["id"] != job["value"]:
        answer = "That hand-off is already closed."
    elif job["kind"] == "resolve":
        handoff["staff"], answer = job["user"], ""
        _close(sitting, handoff, "resolved")
    elif handoff["status"] == "staff":
        answer = f"<@{handoff['staff']}> has already claimed it."
    else:
        take_over(sitting, job["user"])
        answer = ""
    if job["surface"] == "list":
        answer = answer or ("Resolved." if job["kind"] == "resolve" else "It's yours.")
    if answer:
        whisper(sitting.batch, sitting.entry_id, job["user"], answer, job["channel"])
    refresh_home(sitting.batch, sitting.entry_id, job["user"], job["surface"])


def relay_to_staff(sitting: Sitting, job: Job) -> None:
    """What the customer writes goes under the card, where staff can answer it."""
    if (handoff := sitting.handoff) and job["user"] == sitting.talk["customer"]:
        if job["text"]:
            # Until staff have it, an address is proof for the bot. Then they may have asked for it.
            words = job["text"] if sitting.staff_have_it else sitting.masked(job["text"])
            said = [blocks.context(f"<@{job['user']}> wrote:"), *blocks.verbatim(words)]
            under_card(
                sitting, handoff, f"relay:{job['ts']}", post("", "The customer wrote.", said)
            )
        _copy_photos(sitting, handoff, job["photos"])


def add_suggestion(sitting: Sitting) -> None:
    """The model has written one. It is of no use once staff have replied."""
    job, handoff = sitting.job, sitting.handoff
    if handoff and handoff["id"] == job["value"] and job["text"] and not handoff["answer"]:
        handoff["suggestion"] = job["text"]
        _show(sitting, handoff)


def _new(sitting: Sitting, reason: str, order: str) -> HandoffRecord:
    talk = sitting.talk
    said = [words for who, words in talk["transcript"] if who == talk["customer"]]
    question = talk["question"] or without_contact_details(max(said, key=len, default=""))
    return HandoffRecord(
        id=hashlib.sha256(sitting.entry_id.encode()).hexdigest()[:10],
        status="waiting",
        reason=reason,
        order=order,
        staff="",
        opened=sitting.now,
        active=sitting.now,
        question=question,
        answer="",
        transcript=talk["transcript"],
        wants=briefing.wants(talk),
        tried=talk.get("tried", []),
    )


def _close(
    sitting: Sitting, handoff: HandoffRecord, status: Literal["resolved", "expired"]
) -> None:
    handoff["status"], handoff["held"] = status, {}
    _show(sitting, handoff)
    talk = sitting.talk
    talk["epoch"], talk["transcript"], talk["question"] = talk["epoch"] + 1, [], ""
    talk["unmet"], talk["tried"], talk["delivered"], handoff["suggestion"] = [], [], [], ""
    sitting.batch.run("DEL", hush_key(sitting))
    sitting.batch.run("ZREM", sitting.office.key("handoffs"), sitting.conversation)


def _show(sitting: Sitting, handoff: HandoffRecord) -> None:
    workspace, talk = sitting.office.workspace, sitting.talk
    body = handoff_card(workspace, sitting.conversation, talk, handoff)
    card = post(workspace.managers_channel, handoff_title(handoff), body)
    card["card"], card["keep"] = card_name(handoff), IDLE_SECONDS
    card["quotes"], card["replies_to"] = talk["customer"], sitting.lease.lane
    photos, talk["photos"] = talk["photos"], []
    post_id = f"{sitting.entry_id}:{card_name(handoff)}:{handoff['status']}"
    send(sitting.batch, card_name(handoff), post_id, card)
    _copy_photos(sitting, handoff, photos)


def under_card(sitting: Sitting, handoff: HandoffRecord, name: str, message: Post) -> None:
    message |= {"channel": sitting.office.workspace.managers_channel, "under": card_name(handoff)}
    send(sitting.batch, card_name(handoff), f"{sitting.entry_id}:{name}", message)


def _call_out(sitting: Sitting, handoff: HandoffRecord, words: str) -> None:
    """Under the card, and in the channel too."""
    message = post("", f"{handoff_title(handoff)}, and is waiting.", [blocks.section(words)])
    under_card(sitting, handoff, "reminder", {**message, "broadcast": True})


def _chase_later(sitting: Sitting, handoff: HandoffRecord) -> None:
    settings = sitting.office.desk.settings
    minutes = settings.remind_after_minutes
    if is_urgent(handoff):
        minutes = min(minutes, settings.remind_urgent_after_minutes)
    _look_again(sitting, minutes * 60)


def _copy_photos(sitting: Sitting, handoff: HandoffRecord, photos: Sequence[Photo]) -> None:
    place = Post(channel=sitting.office.workspace.managers_channel, under=card_name(handoff))
    copy_photos(sitting.batch, card_name(handoff), photos, place, "The customer sent a file.")


def _look_again(sitting: Sitting, seconds: float) -> None:
    due = sitting.now + seconds
    sitting.batch.run("ZADD", sitting.office.key("handoffs"), due, sitting.conversation)


def _ask_for_suggestion(sitting: Sitting, handoff: HandoffRecord) -> None:
    # A pause stops the model too.
    if sitting.office.desk.models.answer and not sitting.paused:
        work = {"conversation": sitting.conversation}
        sitting.batch.append(f"staff_reply:{handoff['id']}", f"{sitting.entry_id}:suggest", work)


def _customer_at(sitting: Sitting) -> tuple[str, str]:
    return sitting.talk["channel"], sitting.talk["customer"]
