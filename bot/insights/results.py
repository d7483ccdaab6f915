"""How a conversation turned out. Each step can change that, so it is worked out anew each time."""

import hashlib
import re

from agent.routing.escalation import URGENT
from agent.state import Outcome
from bot.insights.similarity import asks_again
from bot.support.handoff_card import REASONS
from bot.support.records import Exchange, Failure, Session
from bot.support.slack_bot import Activity, SettledDraft
from bot.wiring import Desk
from tools.text import words

RESULTS = ("resolved", "answered", "handed over", "failed")
_MOST_EXCHANGES = 12
_PRACTICE_ORDER = re.compile(r"TRY-\d{6}")
# By the kind of request, or else by the intent.
_SUBJECTS = {
    "exchange": "Exchanges",
    "change_items": "Changes to an order",
    "remove_items": "Changes to an order",
    "change_address": "Address changes",
    "replacement": "Replacements",
    "adjustment": "Partial refunds",
    "custom": "The shop's own tools",
    "refund": "Returns and refunds",
    "cancel": "Cancellations",
    "order_status": "Order status",
    "human": "Matters for a person",
    "question": "Not in the documents",
}


def result_of(session: Session) -> str:
    """One of RESULTS. Silence is not success, and a success does not cover up a failure."""
    if session["handed_over"]:
        return "handed over"
    if failure_of(session)[0]:
        return "failed"
    if requests := set(session["requests"]):
        # One that still waits, or that a manager denied, is in people's hands and no success.
        return "resolved" if requests <= set(session.get("completed", [])) else "handed over"
    said_so = any(exchange["vote"] == "up" for exchange in session["exchanges"])
    return "resolved" if said_so else "answered"


def failure_of(session: Session) -> tuple[Failure, str]:
    """What went wrong first, and in which thread."""
    for exchange in session["exchanges"]:
        if exchange["vote"] == "down":
            return "voted down", exchange["thread_ts"]
        if exchange["failure"] and exchange["vote"] != "up":
            return exchange["failure"], exchange["thread_ts"]
    if session["unfinished"]:
        return "left", session["thread_ts"]
    return "" if session["understood"] else "unanswered", session["thread_ts"]


def take_vote(session: Session, user: str, reply: str, thumb: str) -> None:
    """Only the one who asked can say whether it helped."""
    for exchange in session["exchanges"]:
        if (exchange["reply"], exchange["user"]) == (reply, user):
            exchange["vote"] = thumb


async def take_request(desk: Desk, session: Session, request_id: str) -> None:
    """Note how the ledger has it now."""
    request = await desk.ledger.get(request_id)
    session["requests"] = [each for each in session["requests"] if each != request_id]
    session["completed"] = [each for each in session.get("completed", []) if each != request_id]
    if request and request.status != "withdrawn":
        session["requests"].append(request_id)
    if request and request.status == "paid":
        session["completed"].append(request_id)


async def take_step(desk: Desk, session: Session, activity: Activity) -> None:
    session["handed_over"] |= activity.with_people
    session["counted"] &= not is_practice(activity)
    if activity.job["kind"] in ("message", "click"):
        session["thread_ts"] = activity.job["thread_ts"]
    for draft in activity.drafts:
        _follow_draft(session, draft)
    outcome = activity.outcome
    if outcome is None or not (outcome["text"] or outcome["private"]):
        return
    if thumb := _thumb_in_words(desk, session, activity, outcome):
        session["exchanges"][-1]["vote"] = thumb
    if outcome["intent"] == "smalltalk" and not outcome["question"]:
        session["understood"] |= outcome.get("topic") not in ("chatter", "unhelpful")
        return
    session["understood"] = True
    waits = outcome.get("unfinished", False)
    # A flow outlasts a day's silence, but a question on the next day does not leave it again.
    is_aside = outcome["question"] and not session["unfinished"]
    session["unfinished"] = waits and not is_aside
    if outcome["refunds"]:
        for request_id in outcome["refunds"]:
            await take_request(desk, session, request_id)
    elif outcome["question"] or not waits:
        _add_exchange(desk, session, activity, outcome)


def subject_of(activity: Activity) -> str:
    """In the shop's words or ours, never the customer's. "" for small talk."""
    if (outcome := activity.outcome) is None or outcome["asking"] == "product":
        return ""
    if (handoff := outcome["handoff"]) and handoff["reason"] in URGENT:
        return REASONS[handoff["reason"]]
    outcome = outcome.get("draft", outcome)
    if not outcome["question"]:
        kind, intent = outcome.get("kind", ""), outcome["intent"]
        if outcome.get("pressed") and not kind and intent != "custom":
            return ""  # such as "Never mind": it has the subject of what came before
        return _SUBJECTS.get(kind) or _SUBJECTS.get(intent, "")
    if not outcome["answered"]:
        return _SUBJECTS["question"]
    quoted = (p["title"] for p in activity.trace["passages"] if p["source"] in outcome["sources"])
    headings = str(next(quoted, "")).split(" › ")
    # "FAQ" would say nothing.
    return headings[-1] if headings[-1].endswith("?") else headings[0]


def is_practice(activity: Activity) -> bool:
    return any(
        tool["name"] in ("read_order", "request_refund")
        and _PRACTICE_ORDER.fullmatch(tool["query"])
        for tool in activity.trace.get("tools", ())
    )


def _thumb_in_words(desk: Desk, session: Session, activity: Activity, outcome: Outcome) -> str:
    """A bare yes or no to "Did this help?", or a complaint. Thanks may be polite or sarcastic."""
    last = session["exchanges"][-1] if session["exchanges"] else None
    if last is None or last["vote"] or last["user"] != activity.job["user"]:
        return ""
    if outcome["question"] or outcome.get("pressed") or session["unfinished"]:
        return ""
    text = activity.job.get("text", "")
    # A draft that still waits is unanswered, and has not yet asked whether it helped.
    was_asked = last["reply"] == session["rating"] and last["failure"] != "unanswered"
    if was_asked and outcome["intent"] == "smalltalk":
        voice, typed = desk.wording.voice(outcome["language"]), words(text)
        for key, thumb in (("bare_yes", "up"), ("bare_no", "down")):
            if typed in map(words, voice(key).split(",")):
                return thumb
    return "down" if outcome.get("topic") == "unhelpful" else ""


def _follow_draft(session: Session, draft: SettledDraft) -> None:
    """A draft counts as unanswered until it is sent. An edited one is a person's answer."""
    for exchange in session["exchanges"]:
        if exchange["reply"] == draft.reply_id:
            session["handed_over"] |= draft.status == "edited"
            if draft.status == "sent" and _is_whole(draft.reply):
                exchange["failure"] = ""


def _add_exchange(desk: Desk, session: Session, activity: Activity, outcome: Outcome) -> None:
    reply = outcome.get("draft", outcome)
    said = f"{reply['text']}\n{reply['private']}"
    if outcome["intent"] == "order_status" and not activity.trace["calls"]:
        # The template's words change with the export's age.
        said = " ".join(sorted({tool["query"] for tool in activity.trace["tools"]})) or said
    new = Exchange(
        reply=activity.reply_id,
        digest=hashlib.blake2b(said.encode(), digest_size=6).hexdigest(),
        user=activity.job["user"],
        thread_ts=session["thread_ts"],
        question=outcome["question"],
        products=outcome.get("products", []),
        about=outcome.get("about", []),
        failure="" if _is_whole(outcome) and "draft" not in outcome else "unanswered",
        vote="",
    )
    exchanges, pressed = session["exchanges"], outcome.get("pressed", "")
    if pressed in ("", "section"):
        repeated = [old for old in exchanges if _repeats(desk, old, new)]
        # The new one stands for them, so that a 👍 on it settles the question.
        exchanges = [old for old in exchanges if old not in repeated]
        if repeated and not pressed:
            new["failure"] = "asked again"
    if len(exchanges) >= _MOST_EXCHANGES:
        uneventful = (old for old in exchanges if not (old["failure"] or old["vote"]))
        exchanges.remove(next(uneventful, exchanges[-1]))
    session["exchanges"] = [*exchanges, new]


def _is_whole(outcome: Outcome) -> bool:
    return outcome["answered"] and not outcome.get("left_open")


def _repeats(desk: Desk, old: Exchange, new: Exchange) -> bool:
    if old["user"] != new["user"]:
        return False
    if old["digest"] == new["digest"] and old["failure"] != "unanswered":
        return True
    comparable = old["question"] and new["question"] and old["products"] == new["products"]
    return bool(comparable) and asks_again(desk.embedder, old["question"], new["question"])
