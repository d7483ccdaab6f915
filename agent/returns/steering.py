"""Decides which errand a message is about: the one under way, a new one, or none."""

from agent.privacy import has_email
from agent.reading.consent import says_no, withdraws
from agent.reading.phrasing import is_question
from agent.reading.wishes import asks_how_long, has_number, means_same_order, names_an_order
from agent.returns import amendments, requests
from agent.returns.errands import (
    INTENT_OF_KIND,
    MOST_ERRANDS,
    current,
    errand_kind,
    finish,
    remind,
    start,
)
from agent.returns.hearing import asks_for_time, hear_click, hear_words, is_stuck, wants_out
from agent.returns.identify import say_not_found
from agent.router import Guess
from agent.state import Errand, ErrandKind, blank_errand
from agent.turn import Turn


async def hear(turn: Turn) -> bool:
    """Take in the message. False if that has answered it too."""
    message, guess, errand = turn.message, turn.guess, current(turn)
    if errand:
        turn.reply.intent = INTENT_OF_KIND[errand["kind"]]
    if message.action:
        return await _hear_button(turn, errand)
    about_last_request = errand is None and not has_number(message.text)
    if message.photos and about_last_request and await requests.add_photos(turn):
        return False
    if guess is None and errand:
        return await _hear_reply(turn, errand)
    if guess is None or guess.topic == "photo":
        turn.say("photo_only")
        turn.reply.asking, turn.reply.passing = "problem", True
        return False
    return await _hear_wish(turn, guess)


async def _hear_reply(turn: Turn, errand: Errand) -> bool:
    text = turn.message.text
    if wants_out(errand, text):
        return _back_out(turn)
    if is_stuck(errand, text):
        turn.say(f"help_with_{errand['awaiting']}")
        turn.reply.asking = errand["awaiting"]
        turn.got_nowhere("stuck")
        return False
    if asks_for_time(text):
        remind(turn)
        return False
    if turn.message.photos and not text:
        turn.say("photo_kept")
        remind(turn)
        return False
    return await _hear_text(turn, errand)


async def _hear_wish(turn: Turn, guess: Guess) -> bool:
    errand, text = current(turn), turn.message.text
    kind = "status" if guess.topic == "refund_status" else errand_kind(guess) or "return"
    if kind == "withdraw" and errand and not has_number(text):
        return _back_out(turn)
    if kind == "withdraw" and not withdraws(text) and await requests.report(turn):
        return False  # with a button to withdraw it, if that is what they meant
    reported = guess.topic == "refund_status" and await requests.report(turn)
    may_be_general = guess.intent in ("refund", "cancel") or asks_how_long(text)
    quoted = may_be_general and await _quote_the_policy(turn)
    if reported or (quoted and errand):
        remind(turn)
        return False
    about_the_sum = guess.topic == "refund_status" and not has_number(text)
    if about_the_sum and errand and errand["awaiting"] in ("confirm", "reason"):
        errand["confirmed"] = False
        return True
    return await _hear_text(turn, _errand_for(turn, kind))


async def _quote_the_policy(turn: Turn) -> bool:
    """A question about returning may or may not be a wish to, so it gets its answer first."""
    text = turn.message.text
    if not is_question(text) or has_number(text):
        return False
    findings = await turn.services.knowledge.library.find(text, tuple(turn.memory["focus"]))
    if findings.quote:
        turn.passages += findings.passages
        turn.reply.public.append(findings.quote)
        turn.reply.sources += findings.sources
    return bool(findings.quote)


def _errand_for(turn: Turn, kind: ErrandKind) -> Errand:
    """The errand under way if this is the same wish again, otherwise a new one."""
    errand = current(turn)
    if errand and errand["kind"] == kind:
        return errand
    if errand and not errand["order"]:
        errand["kind"] = kind
        return errand
    if errand and (errand["kind"] == "status" or kind != "status"):
        # They have changed their mind about what to do with the order. "Where is it?" is an aside.
        finish(turn, errand)
    fresh = start(turn, kind)
    if kind != "withdraw" and means_same_order(turn.message.text):
        fresh["order"] = errand["order"] if errand else turn.person["order"]
    return fresh


async def _hear_text(turn: Turn, errand: Errand) -> bool:
    text, awaiting = turn.message.text, errand["awaiting"]
    turn.reply.intent = turn.guess.intent if turn.guess else INTENT_OF_KIND[errand["kind"]]
    if turn.guess is None and awaiting not in ("order", "proof"):
        if not await _switch_order(turn, errand):
            await hear_words(turn, errand, text)
        return True
    located = await turn.services.access.locate(text, expecting=awaiting == "order")
    numbers = list(located.numbers[:MOST_ERRANDS])
    if awaiting == "proof" and turn.guess is None and not names_an_order(text):
        # A postcode may well be another order's number.
        numbers = []
    if numbers and errand["order"] not in ("", *numbers):
        if awaiting in ("", "proof") or amendments.corrects(text):
            finish(turn, errand)
        errand = start(turn, errand["kind"])
    if turn.guess is not None and awaiting in ("confirm", "reason", "quantity"):
        errand["awaiting"], errand["lines"], errand["confirmed"] = "", None, False
    await hear_words(turn, errand, text)
    if numbers:
        errand["order"] = errand["order"] or numbers[0]
        _queue_behind(turn, errand, [number for number in numbers if number != errand["order"]])
    elif located.unknown and (awaiting != "proof" or turn.guess is not None):
        errand["order"] = ""
        await say_not_found(turn, errand, located.unknown[0])
        return False
    elif awaiting == "order" and not has_email(text) and has_number(text):
        turn.say("ask_order_again")
        turn.reply.asking = "order"
        turn.got_nowhere("order_not_found")
        return False
    return True


async def _switch_order(turn: Turn, errand: Errand) -> bool:
    """Take "sorry, I meant 1043" or "order 1043 too". A reason may name an order in passing."""
    text = turn.message.text
    corrects = amendments.corrects(text)
    if not (corrects or (names_an_order(text) and errand["awaiting"] != "reason")):
        return False
    others = [n for n in (await turn.services.access.locate(text)).numbers if n != errand["order"]]
    if not others:
        return False
    if corrects or not amendments.adds_items(text):
        finish(turn, errand)
        fresh = start(turn, errand["kind"])
        fresh["order"], fresh["claim"] = others[0], errand["claim"]
        fresh["reason"] = errand["reason"]
    else:
        _queue_behind(turn, errand, others)
    return True


def _queue_behind(turn: Turn, errand: Errand, numbers: list[str]) -> None:
    """Each further order that was named gets an errand of its own, taken in turn."""
    errands = turn.person["errands"]
    for number in numbers:
        if all(other["order"] != number for other in errands):
            queued = blank_errand(f"{errand['id']}/{number}", errand["kind"])
            queued["order"], queued["claim"] = number, errand["claim"]
            for told in ("proof", "said", "reason"):
                queued[told] = errand[told]
            errands.insert(0, queued)
    del errands[:-MOST_ERRANDS]


async def _hear_button(turn: Turn, errand: Errand | None) -> bool:
    action = turn.message.action
    if action == "withdraw":
        await requests.withdraw(turn, turn.message.value)
        return False
    errand_id, _, value = turn.message.value.partition("|")
    if errand and errand["id"] == errand_id:
        if action == "back_out":
            return _back_out(turn)
        if await hear_click(turn, errand, action, value):
            return True
    turn.say("stale_button")
    remind(turn)
    return False


def _back_out(turn: Turn) -> bool:
    """A plain no is about this order; anything stronger is about all of them."""
    errands = turn.person["errands"]
    errands[:] = errands[:-1] if says_no(turn.message.text) else []
    turn.person["photos"] = []
    turn.say("backed_out")
    return True
