"""What a customer can do with requests already made: ask after them, add photos, withdraw."""

from agent.returns.statements import describe_refund
from agent.turn import Turn
from tools.refunds.model import Refund

_MOST_SHOWN = 5


async def report(turn: Turn, orders: tuple[str, ...] = ()) -> bool:
    """Say how their requests stand, on these orders or on any. False if they have none."""
    mine = await turn.services.refunds.of_user(turn.user)
    mine = [refund for refund in mine if refund.order in orders or not orders]
    unfinished = [refund for refund in mine if refund.waiting_for]
    for refund in (unfinished or mine[:1])[:_MOST_SHOWN]:
        turn.intent = "refund"
        turn.confide(describe_refund(turn.voice, refund))
        if refund.can_be_withdrawn:
            withdraw_button(turn, refund)
    if any(button["action"] == "withdraw" for button in turn.buttons):
        turn.confide(turn.voice("which_request"))
    return bool(mine)


async def pending(turn: Turn) -> list[Refund]:
    mine = await turn.services.refunds.of_user(turn.user)
    return [refund for refund in mine if refund.status == "pending" and refund.order][:_MOST_SHOWN]


async def add_photos(turn: Turn, refund_id: str) -> None:
    """Add the photos that they have just sent to a request that is still open."""
    customer = turn.customer
    # A flow that was opened only for these photos is then not needed.
    unplaced = [flow for flow in customer["flows"] if flow["photos"] and not flow["order"]]
    photos = [*customer["photos"], *(photo for flow in unplaced for photo in flow["photos"])]
    if (
        not photos
        or (await turn.services.refunds.attach(turn.user, refund_id, photos)).result != "done"
    ):
        turn.say("stale_button")
        return
    customer["photos"] = []
    customer["flows"] = [flow for flow in customer["flows"] if flow not in unplaced]
    turn.intent = "refund"
    turn.changed(refund_id)
    turn.say("photo_added")


async def withdraw(turn: Turn, refund_id: str) -> None:
    refund = (await turn.services.refunds.withdraw(turn.user, refund_id)).refund
    if refund is None:
        turn.say("no_requests")
    elif refund.status == "withdrawn":
        turn.changed(refund.id)
        if refund.call:
            turn.say("tool_withdrawn")
        else:
            turn.say("refund_withdrawn", order=refund.order)
    else:
        turn.confide(describe_refund(turn.voice, refund))


def withdraw_button(turn: Turn, refund: Refund) -> None:
    if refund.call:
        label = turn.voice("button_tool_withdraw", tool=refund.call.title)
    else:
        request = turn.voice(f"request_{refund.kind}")
        label = turn.voice("button_withdraw", request=request, order=refund.order)
    # Two returns from one order differ in their sums, which the reply above gives in this order.
    twins = sum(button["label"].startswith(label) for button in turn.buttons)
    if all(button["value"] != refund.id for button in turn.buttons):
        turn.button(f"{label} ({twins + 1})" if twins else label, "withdraw", refund.id)
