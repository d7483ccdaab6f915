"""Where an order is, and what can be done about it next."""

from agent.returns.flows import fitted, is_on, start_button
from agent.returns.order_details import describe_order
from agent.returns.statements import describe_age
from agent.state import Flow
from agent.turn import Paragraph, Turn
from tools.actions.registry import ACTIONS
from tools.orders.model import Order, local_day


async def show_status(turn: Turn, flow: Flow, order: Order) -> None:
    requests = await turn.services.requests.of_user(turn.user)
    turn.say_privately(describe_order(turn.voice, order, requests))
    if age := describe_age(turn.voice, order.as_of):
        turn.paragraphs.append(Paragraph(age, neutral="in_private", routine=True, is_footnote=True))
    days = (turn.library.today - local_day(order.placed_at, turn.voice.timezone)).days
    has_arrived = order.fulfilment == "delivered" or order.delivered_at
    is_late = days > turn.services.delivery_days and not has_arrived and order.paid
    is_asked_for = any(request.order == order.number and request.stands for request in requests)
    if (is_late or flow["claim"] == "lost") and not (order.cancelled or is_asked_for):
        _offer_help(turn, order)
    elif len(turn.customer["flows"]) == 1 and not turn.buttons:
        for action in ACTIONS.values():
            is_possible = action.kind in turn.services.requests.kinds and not action.obstacle(order)
            if is_possible and fitted(action.kind, order) == action.kind:
                start_button(turn, action.kind, order.number)
        turn.button(turn.voice("button_other_order"), "start", "status|")
        turn.offer_person("asked")


def _offer_help(turn: Turn, order: Order) -> None:
    if order.fulfilment == "unshipped":
        turn.say_privately(turn.voice("late_unshipped"))
        start_button(turn, "cancel", order.number)
    elif is_on(turn, "replacement") and not ACTIONS["replacement"].obstacle(order):
        turn.say_privately(turn.voice("late_claim"))
        turn.button(turn.voice("button_claim"), "start", f"replacement|{order.number}|lost")
    else:
        turn.say_privately(turn.voice("late_person"))
    turn.offer_person("late")
