"""What a customer can do with requests already made: ask after them, add photos, withdraw."""

from agent.returns.news import describe_request
from agent.returns.statements import describe_together
from agent.turn import Turn
from tools.ledger.request import Request

_MOST_SHOWN = 5


async def report(turn: Turn, orders: tuple[str, ...] = ()) -> bool:
    """Say how their requests stand, on these orders or on any. False if they have none."""
    mine = await turn.services.requests.of_user(turn.user)
    mine = [request for request in mine if request.order in orders or not orders]
    unfinished = [request for request in mine if request.waiting_for]
    shown = (unfinished or mine[:1])[:_MOST_SHOWN]
    for request in shown:
        turn.intent = "refund"
        turn.say_privately(describe_request(turn.voice, request))
        if request.can_be_withdrawn:
            withdraw_button(turn, request)
    # Only while all of them wait for a manager is a total plainly of what was asked for.
    are_all_pending = shown == unfinished and all(each.status == "pending" for each in shown)
    if are_all_pending and (together := describe_together(turn.voice, shown)):
        turn.say_privately(together)
    if any(button["action"] == "withdraw" for button in turn.buttons):
        turn.say_privately(turn.voice("which_request"))
    return bool(mine)


async def pending(turn: Turn) -> list[Request]:
    mine = await turn.services.requests.of_user(turn.user)
    return [request for request in mine if request.status == "pending" and request.order][
        :_MOST_SHOWN
    ]


async def add_photos(turn: Turn, request_id: str) -> None:
    """Add the photos that they have just sent to a request that is still open."""
    customer = turn.customer
    # A flow that was opened only for these photos is then not needed.
    unplaced = [flow for flow in customer["flows"] if flow["photos"] and not flow["order"]]
    photos = [*customer["photos"], *(photo for flow in unplaced for photo in flow["photos"])]
    if (
        not photos
        or (await turn.services.requests.attach(turn.user, request_id, photos)).result != "done"
    ):
        turn.say("stale_button")
        return
    customer["photos"] = []
    customer["flows"] = [flow for flow in customer["flows"] if flow not in unplaced]
    turn.intent = "refund"
    turn.changed(request_id)
    turn.say("photo_added")


async def withdraw(turn: Turn, request_id: str) -> None:
    request = (await turn.services.requests.withdraw(turn.user, request_id)).request
    if request is None:
        turn.say("no_requests")
    elif request.status == "withdrawn":
        turn.changed(request.id)
        if request.call:
            turn.say("tool_withdrawn")
        else:
            turn.say("refund_withdrawn", order=request.order)
    else:
        turn.say_privately(describe_request(turn.voice, request))


def withdraw_button(turn: Turn, entry: Request) -> None:
    if entry.call:
        label = turn.voice("button_tool_withdraw", tool=entry.call.title)
    else:
        request = turn.voice(f"request_{'refund' if entry.is_money_instead else entry.kind}")
        label = turn.voice("button_withdraw", request=request, order=entry.order)
    # Two returns from one order differ in their sums, which the reply above gives in this order.
    twins = sum(button["label"].startswith(label) for button in turn.buttons)
    if all(button["value"] != entry.id for button in turn.buttons):
        turn.button(f"{label} ({twins + 1})" if twins else label, "withdraw", entry.id)
