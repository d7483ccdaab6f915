"""The returns agent's node: hear the message, then take each errand as far as it can go."""

from agent.reading.phrasing import is_question
from agent.returns import requests
from agent.returns.errands import (
    current,
    errand_kind,
    finish,
)
from agent.returns.identify import identify
from agent.returns.refunding import request_refund
from agent.returns.statements import describe_order
from agent.returns.steering import hear
from agent.state import Errand
from agent.turn import Turn
from tools.orders.model import OrderSourceError


async def carry_on(turn: Turn) -> None:
    turn.reply.intent = "refund"
    turn.stage.status(turn.voice("status_order"))
    before = _standing(turn)
    try:
        if await hear(turn):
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
    aside = another_wish or message.photos or is_question(message.text)
    if len(turn.messages) == 1 and not aside:
        # An offer would make a "yes" to the summary ambiguous, and proof may come in two halves.
        turn.got_nowhere("stuck", offer=turn.reply.asking not in ("confirm", "proof"))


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
