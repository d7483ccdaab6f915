"""What a customer can do with requests already made: ask after them, add photos, withdraw."""

from agent.returns.errands import ask, current, finish
from agent.returns.statements import describe_refund
from agent.state import Errand
from agent.turn import Turn
from tools.refunds.model import Refund

_MOST_SHOWN = 5


async def report(turn: Turn) -> bool:
    """Say how the customer's requests stand. False if they have none that fit the message."""
    located = await turn.services.access.locate(turn.message.text)
    mine = [
        refund
        for refund in await turn.services.refunds.of_user(turn.user)
        if refund.order in located.numbers or not (located.numbers or located.unknown)
    ]
    unfinished = [refund for refund in mine if refund.waiting_for]
    for refund in (unfinished or mine[:1])[:_MOST_SHOWN]:
        turn.confide(describe_refund(turn.voice, refund))
        if refund.status == "pending":
            _withdraw_button(turn, refund)
    return bool(mine)


async def add_photos(turn: Turn) -> bool:
    """Add the message's photos to the request just made, if it is still undecided."""
    person = turn.person
    mine = await turn.services.refunds.of_user(turn.user) if person["request"] else []
    if not any(r.id == person["request"] and r.status == "pending" for r in mine):
        return False
    await turn.services.refunds.attach(turn.user, person["request"], person["photos"])
    person["photos"] = []
    turn.changed(person["request"])
    turn.say("photo_added")
    return True


async def withdraw_which(turn: Turn, errand: Errand) -> bool:
    """Withdraw the request that is meant. False if the customer must say which."""
    mine = [
        refund
        for refund in await turn.services.refunds.of_user(turn.user)
        if errand["order"] in ("", refund.order)
    ]
    pending = [refund for refund in mine if refund.status == "pending"]
    made_here = [refund for refund in pending if refund.id == turn.person["request"]]
    pending = pending if errand["order"] else made_here or pending
    if len(pending) > 1:
        listed = [describe_refund(turn.voice, refund) for refund in pending[:_MOST_SHOWN]]
        turn.confide("\n".join([*listed, turn.voice("which_request")]))
        for refund in pending[:_MOST_SHOWN]:
            _withdraw_button(turn, refund)
        ask(turn, errand, "order")
        return False
    if pending or mine:
        await _withdraw(turn, (pending or mine)[0].id)
    else:
        turn.say("no_requests")
    return True


async def withdraw(turn: Turn, refund_id: str) -> None:
    if (errand := current(turn)) and errand["kind"] == "withdraw":
        finish(turn, errand)
    await _withdraw(turn, refund_id)


async def _withdraw(turn: Turn, refund_id: str) -> None:
    refund = (await turn.services.refunds.withdraw(turn.user, refund_id)).refund
    if refund is None:
        turn.say("no_requests")
    elif refund.status == "withdrawn":
        turn.changed(refund.id)
        turn.person["request"] = ""
        turn.say("refund_withdrawn", order=refund.order)
    else:
        turn.confide(describe_refund(turn.voice, refund))


def _withdraw_button(turn: Turn, refund: Refund) -> None:
    turn.button(turn.voice("button_withdraw", order=refund.order), "withdraw", refund.id)
