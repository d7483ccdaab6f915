"""The returns agent's node: hear the message, then take each errand as far as it can go."""

from agent import reading
from agent.privacy import has_email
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
from agent.returns.identify import identify, say_not_found
from agent.returns.refunding import request_refund
from agent.returns.statements import describe_order
from agent.router import Guess
from agent.state import Errand, ErrandKind, blank_errand
from agent.turn import Turn
from tools.orders.model import OrderSourceError


async def carry_on(turn: Turn) -> None:
    turn.reply.intent = "refund"
    turn.stage.status(turn.voice("status_order"))
    before = _standing(turn)
    try:
        if await _hear(turn):
            await _advance(turn)
            _notice_a_loop(turn, before)
    except OrderSourceError:
        turn.reply.answered = False
        turn.say("orders_unavailable")
        turn.hand_off("orders_unavailable")


def _standing(turn: Turn) -> str:
    """Changes whenever the errand gets further."""
    errands = turn.person["errands"]
    return repr([{**errand, "said": "", "proof": "", "shown_at": 0} for errand in errands])


def _notice_a_loop(turn: Turn, before: str) -> None:
    """A typed reply that only brings the same question back has got nowhere."""
    if not turn.reply.answered or turn.handoff:
        return
    message, errand = turn.message, current(turn)
    if message.action or errand is None or _standing(turn) != before:
        turn.person["misses"] = 0
        return
    another_wish = turn.guess is not None and errand_kind(turn.guess) != errand["kind"]
    aside = another_wish or message.photos or reading.is_question(message.text)
    if len(turn.messages) == 1 and not aside:
        # An offer would make a "yes" to the summary ambiguous, and proof may come in two halves.
        turn.got_nowhere("stuck", offer=turn.reply.asking not in ("confirm", "proof"))


async def _hear(turn: Turn) -> bool:
    """Take in the message. False if that has answered it too."""
    message, guess, errand = turn.message, turn.guess, current(turn)
    if errand:
        turn.reply.intent = INTENT_OF_KIND[errand["kind"]]
    if message.action:
        return await _hear_button(turn, errand)
    about_last_request = errand is None and not reading.has_number(message.text)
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
    if kind == "withdraw" and errand and not reading.has_number(text):
        return _back_out(turn)
    if kind == "withdraw" and not reading.withdraws(text) and await requests.report(turn):
        return False  # with a button to withdraw it, if that is what they meant
    reported = guess.topic == "refund_status" and await requests.report(turn)
    quoted = guess.intent in ("refund", "cancel") and await _quote_the_policy(turn)
    if reported or (quoted and errand):
        remind(turn)
        return False
    about_the_sum = guess.topic == "refund_status" and not reading.has_number(text)
    if about_the_sum and errand and errand["awaiting"] in ("confirm", "reason"):
        errand["confirmed"] = False
        return True
    return await _hear_text(turn, _errand_for(turn, kind))


async def _quote_the_policy(turn: Turn) -> bool:
    """A question about returning may or may not be a wish to, so it gets its answer first."""
    text = turn.message.text
    if not reading.is_question(text) or reading.has_number(text):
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
    if kind != "withdraw" and reading.means_same_order(turn.message.text):
        fresh["order"] = errand["order"] if errand else turn.person["order"]
    return fresh


async def _hear_text(turn: Turn, errand: Errand) -> bool:
    text, awaiting = turn.message.text, errand["awaiting"]
    turn.reply.intent = INTENT_OF_KIND[errand["kind"]]
    if turn.guess is None and awaiting not in ("order", "proof"):
        if not await _switch_order(turn, errand):
            await hear_words(turn, errand, text)
        return True
    located = await turn.services.access.locate(text, expecting=awaiting == "order")
    numbers = list(located.numbers[:MOST_ERRANDS])
    if awaiting == "proof" and turn.guess is None and not reading.names_an_order(text):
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
    elif awaiting == "order" and not has_email(text) and reading.has_number(text):
        turn.say("ask_order_again")
        turn.reply.asking = "order"
        turn.got_nowhere("order_not_found")
        return False
    return True


async def _switch_order(turn: Turn, errand: Errand) -> bool:
    """Take "sorry, I meant 1043" or "order 1043 too". A reason may name an order in passing."""
    text = turn.message.text
    corrects = amendments.corrects(text)
    if not (corrects or (reading.names_an_order(text) and errand["awaiting"] != "reason")):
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
    errands[:] = errands[:-1] if reading.says_no(turn.message.text) else []
    turn.person["photos"] = []
    turn.say("backed_out")
    return True


async def _advance(turn: Turn) -> None:
    while errand := current(turn):
        if not await _take_further(turn, errand):
            return
        finish(turn, errand)


async def _take_further(turn: Turn, errand: Errand) -> bool:
    """True when the errand is over; False when it has asked the customer for something."""
    if errand["kind"] == "withdraw":
        return await requests.withdraw_which(turn, errand)
    order = await identify(turn, errand)
    if order is None:
        return not errand["awaiting"]
    if errand["kind"] == "status":
        refunds = await turn.services.refunds.of_user(turn.user)
        turn.confide(describe_order(turn.voice, order, refunds))
        return True
    if errand["kind"] in ("exchange", "address_change"):
        turn.hand_off(errand["kind"])
        return True
    return await request_refund(turn, errand)
