"""Hand-offs: opening one, staff taking over, relaying a direct message, and closing it."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from agent.escalation import is_graver
from agent.privacy import without_contact_details
from agent.state import Photo
from bot.slack import blocks
from bot.slack.intake import LONGEST_MESSAGE, is_direct, question_key
from bot.slack.markup import escape
from bot.slack.posts import Post, card_key, post, send, whisper
from bot.support.handoff_card import REASONS, handoff_card, handoff_title, is_urgent
from bot.support.home_refresh import refresh_home
from bot.support.photos import copy_photos
from bot.support.talk import IDLE_SECONDS, HandoffRecord, Sitting

DAY = 24 * 3600
_URGENT_AGAIN_SECONDS = 2 * 3600
_LONGEST_LESSON = 2500


def open_handoff(sitting: Sitting, reason: str, order: str = "") -> HandoffRecord:
    """Post a card, unless there is an open one: that only gains the order, or urgency."""
    talk = sitting.talk
    if handoff := sitting.handoff:
        graver = is_graver(reason, handoff["reason"])
        if graver or (order and order != handoff["order"]):
            handoff["order"] = order or handoff["order"]
            handoff["reason"] = reason if graver else handoff["reason"]
            _show(sitting, handoff)
        if graver:  # an edit to the card notifies nobody
            _call_out(sitting, handoff, f":rotating_light: Now urgent. {REASONS[reason]}.")
            _chase_later(sitting, handoff)
        return handoff
    handoff = talk["handoff"] = _new(sitting, reason, order)
    _chase_later(sitting, handoff)
    _show(sitting, handoff)
    return handoff


def take_over(sitting: Sitting, staff: str, words: str = "") -> None:
    talk, office = sitting.talk, sitting.office
    handoff = talk["handoff"] = sitting.handoff or _new(sitting, "takeover", "")
    if words:
        handoff["answer"] = f"{handoff['answer']}\n{words}".strip()[:_LONGEST_LESSON]
    if handoff["status"] != "staff":
        handoff["status"], handoff["staff"] = "staff", staff
        sitting.batch.run("DEL", question_key(office.desk.namespace, *_customer_at(sitting)))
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


def relay_to_staff(sitting: Sitting, words: str, photos: Sequence[Photo], name: str) -> None:
    """Staff cannot open a direct message, so what the customer writes goes under the card."""
    if (handoff := sitting.handoff) and is_direct(sitting.talk["channel"]):
        if words:
            said = [blocks.context(f"<@{sitting.talk['customer']}> wrote:"), *_verbatim(words)]
            _under_card(sitting, handoff, f"relay:{name}", post("", "The customer wrote.", said))
        _copy_photos(sitting, handoff, photos)


async def relay_to_customer(sitting: Sitting) -> None:
    """A message under the card of a direct message's hand-off."""
    job, office, talk, handoff = sitting.job, sitting.office, sitting.talk, sitting.handoff
    card = handoff and await office.desk.redis.get(card_key(office.desk.namespace, _card(handoff)))
    refusal = ""
    if card != f"{job['channel']} {job['thread_ts']}":
        refusal = "This hand-off is closed or has moved, so that was not sent to the customer."
    elif not await office.workspace.is_staff(job["user"]):
        refusal = "Only staff can write to customers, so that was not sent."
    elif len(job["text"]) > LONGEST_MESSAGE:
        refusal = f"That was not sent. Please keep a message under {LONGEST_MESSAGE:,} characters."
    if refusal:
        place = (job["channel"], job["thread_ts"])
        whisper(sitting.batch, sitting.entry_id, job["user"], refusal, *place)
        return
    take_over(sitting, job["user"], job["text"])
    byline = sitting.voice("from_staff", name=await office.workspace.name_of(job["user"]))
    if job["text"]:
        body = [blocks.context(escape(byline)), *blocks.prose(job["text"])]
        sitting.send("relay", post(talk["channel"], f"{byline} {job['text']}", body))
    copy_photos(
        sitting.batch, sitting.conversation, job["photos"], Post(channel=talk["channel"]), byline
    )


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
    )


def _close(
    sitting: Sitting, handoff: HandoffRecord, status: Literal["resolved", "expired"]
) -> None:
    handoff["status"] = status
    _show(sitting, handoff)
    talk = sitting.talk
    talk["epoch"], talk["transcript"], talk["question"] = talk["epoch"] + 1, [], ""
    sitting.batch.run("DEL", hush_key(sitting))
    sitting.batch.run("ZREM", sitting.office.key("handoffs"), sitting.conversation)


def _show(sitting: Sitting, handoff: HandoffRecord) -> None:
    workspace, talk = sitting.office.workspace, sitting.talk
    body = handoff_card(workspace, sitting.conversation, talk, handoff)
    card = post(workspace.managers_channel, handoff_title(handoff), body)
    card["card"], card["keep"] = _card(handoff), IDLE_SECONDS
    card["quotes"] = talk["customer"]
    if is_direct(talk["channel"]):
        card["replies_to"] = sitting.lease.lane
        photos, talk["photos"] = talk["photos"], []
    else:
        photos = []
    post_id = f"{sitting.entry_id}:{_card(handoff)}:{handoff['status']}"
    send(sitting.batch, _card(handoff), post_id, card)
    _copy_photos(sitting, handoff, photos)


def _under_card(sitting: Sitting, handoff: HandoffRecord, name: str, message: Post) -> None:
    message |= {"channel": sitting.office.workspace.managers_channel, "under": _card(handoff)}
    send(sitting.batch, _card(handoff), f"{sitting.entry_id}:{name}", message)


def _call_out(sitting: Sitting, handoff: HandoffRecord, words: str) -> None:
    """Under the card, and in the channel too."""
    message = post("", f"{handoff_title(handoff)}, and is waiting.", [blocks.section(words)])
    _under_card(sitting, handoff, "reminder", {**message, "broadcast": True})


def _chase_later(sitting: Sitting, handoff: HandoffRecord) -> None:
    settings = sitting.office.desk.settings
    minutes = settings.remind_after_minutes
    if is_urgent(handoff):
        minutes = min(minutes, settings.remind_urgent_after_minutes)
    _look_again(sitting, minutes * 60)


def _copy_photos(sitting: Sitting, handoff: HandoffRecord, photos: Sequence[Photo]) -> None:
    place = Post(channel=sitting.office.workspace.managers_channel, under=_card(handoff))
    copy_photos(sitting.batch, _card(handoff), photos, place, "The customer sent a file.")


def _look_again(sitting: Sitting, seconds: float) -> None:
    due = sitting.now + seconds
    sitting.batch.run("ZADD", sitting.office.key("handoffs"), due, sitting.conversation)


def _card(handoff: HandoffRecord) -> str:
    return f"handoff:{handoff['id']}"


def _customer_at(sitting: Sitting) -> tuple[str, str]:
    return sitting.talk["channel"], sitting.talk["customer"]


def _verbatim(words: str) -> list[dict[str, object]]:
    step = blocks.SECTION_LIMIT
    return [blocks.plain_section(words[at : at + step]) for at in range(0, len(words), step)]
