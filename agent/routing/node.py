"""The first node: a cheap guess at who should take the message. With a model it is never final."""

from dataclasses import replace

from langgraph.graph import END
from langgraph.runtime import Runtime
from langgraph.types import Command

from agent.checkpoints.upgrade import from_format_1
from agent.context import Context
from agent.prompting.history import public_history, remember
from agent.returns.flows import kind_of, waiting_flow
from agent.routing.buttons import pressed_button
from agent.routing.escalation import URGENT
from agent.routing.router import Guess
from agent.state import Delivered, Reading, State, Utterance, blank_state
from agent.text.language import detect_language
from agent.turn import Turn
from tools.orders.model import OrderSourceError

_NODE_OF_BUTTON = {
    "ask": "product_advisor",
    "choose": "product_advisor",
    "section": "product_advisor",
    "person": "hand_off",
    "decline": "general",
}
_NEWS_SECONDS = 7 * 24 * 3600


async def classify(state: State, runtime: Runtime[Context]) -> Command[str]:
    context = runtime.context
    if "outcome" in state and context.message.id in state["outcome"]["handled"]:
        return Command(goto=END)
    update = _opened(state, context)
    if not context.message.action:
        update["language"] = detect_language(context.message.text, (state | update)["language"])
    turn = Turn(state | update, context)
    reading = await _read(turn)
    if not reading.pressed:
        concern = await context.services.concern(turn.text)
        is_plain = concern in URGENT and context.services.escalation.is_beyond_doubt(turn.text)
        reading = replace(reading, concern=concern, is_beyond_doubt=is_plain)
    turn.reading = update["reading"] = reading
    return Command(update=update, goto=await _route(turn))


def route_without_model(turn: Turn) -> str:
    reading, guess = turn.reading, turn.reading.guess
    # A bare number in a question is more often a size or a model's name than an order.
    names_order = reading.located.numbers and (reading.located.certain or not guess.is_question)
    if turn.urgent:
        # "It burned my scalp" may also be the reason that a return is waiting for.
        gives_reason = (flow := waiting_flow(turn)) and flow["step"] == "reason"
        return "returns_agent" if names_order or gives_reason else "hand_off"
    goes_on = waiting_flow(turn) or reading.news or turn.customer["request"]
    if goes_on or names_order or reading.store_failed or turn.message.photos:
        return "returns_agent"
    if not guess.is_sure or guess.intent == "question" or guess.is_idle:
        return "product_advisor"
    if guess.intent == "smalltalk" or (kind_of(guess) and not turn.services.has_orders()):
        taught = not guess.exact or guess.intent != "smalltalk"
        if taught and turn.library.taught_answer(turn.text):
            return "product_advisor"
    if guess.intent == "smalltalk":
        return "general"
    if kind_of(guess):
        return "returns_agent"
    return "product_advisor" if reading.tools else "hand_off"


async def _route(turn: Turn) -> str:
    reading, guess, customer = turn.reading, turn.reading.guess, turn.customer
    if reading.pressed:
        return _NODE_OF_BUTTON.get(reading.pressed["action"], "returns_agent")
    if (
        guess.topic == "emoji"
        and not turn.message.photos
        and not customer["asking"].startswith("confirm")
    ):
        return "general"
    is_a_wish = turn.urgent or (guess.is_sure and (kind_of(guess) or guess.wants_a_person))
    if turn.caller.bystander and not (is_a_wish or customer["flows"] or customer["in_orders"]):
        return "general" if guess.intent == "smalltalk" else "product_advisor"
    if turn.model is None:
        return route_without_model(turn)
    if guess.exact and not (customer["flows"] or turn.message.photos or kind_of(guess)):
        if guess.intent == "human":
            return "hand_off"
        if guess.intent == "smalltalk" and not guess.is_idle:
            return "general"
    about_an_order = reading.located.numbers or reading.store_failed or reading.news
    wants_a_flow = kind_of(guess) and turn.services.has_orders()
    goes_on = customer["in_orders"] or waiting_flow(turn)
    if goes_on or about_an_order or wants_a_flow or reading.tools or turn.message.photos:
        return "returns_agent"
    return "returns_agent" if await _may_be_about_an_order(turn) else "product_advisor"


async def _may_be_about_an_order(turn: Turn) -> bool:
    """In doubt, a customer with orders gets the agent that sees them.

    Not in a channel, where that agent's answer to a plain question would be private.
    """
    if turn.reading.guess.is_sure or not turn.caller.confidential:
        return False
    try:
        return bool(await turn.services.access.recent(turn.user))
    except OrderSourceError:
        return False


def _opened(state: State, context: Context) -> State:
    """The update that makes the stored state fit for this turn."""
    update = State()
    if memory := state.get("memory"):
        update = from_format_1(memory, state.get("outcome"))
    if (state | update).get("epoch") != context.caller.epoch:
        update = blank_state(context.caller.epoch, context.services.language)
    for sent in context.caller.delivered:
        update |= _with_delivered(state | update, sent)
    return update


def _with_delivered(state: State, sent: Delivered) -> State:
    """A draft counts as said once staff have sent it, and so does what it asks."""
    said = Utterance(user=sent["user"], by="desk", text=sent["text"], private=sent["private"])
    customers = dict(state["customers"])
    if (customer := customers.get(sent["user"])) and not customer["asking"]:
        customers[sent["user"]] = customer | {"asking": sent["asking"], "buttons": sent["buttons"]}
    return State(messages=remember(state["messages"], [said]), customers=customers)


async def _read(turn: Turn) -> Reading:
    if pressed := pressed_button(turn):
        return Reading(Guess("question", 1.0), pressed=pressed)
    services, text = turn.services, turn.message.text
    guess = services.router.guess(text)
    try:
        located = await services.access.locate(
            turn.library.without_product_numbers(text), expecting=turn.customer["asking"] == "order"
        )
    except OrderSourceError:  # a question that happens to hold a number is still answered
        return Reading(guess, store_failed=not guess.is_question)
    if not (guess.is_sure or located.numbers or turn.customer["in_orders"]):
        earlier = public_history(turn.state["messages"], turn.user)
        guess = await services.router.ask_model(guess, turn.text, earlier, turn.context.meter)
    offered = {tool.name for tool in turn.shop_tools}
    near = [] if guess.exact or not offered else services.toolbox.near(text, services.embedder)
    tools = tuple(name for name in near if name in offered)
    return Reading(guess, located, news=await _news(turn), tools=tools)


async def _news(turn: Turn) -> str:
    """Decisions come by direct message, so the next message there may be about one."""
    if not turn.caller.confidential:
        return ""
    since = max(turn.customer["seen_at"], turn.caller.now - _NEWS_SECONDS)
    moved = [
        request
        for request in await turn.services.requests.of_user(turn.user)
        if request.status not in ("pending", "withdrawn")
        and int(request.steps[-1].at.timestamp()) > since
    ]
    return max(moved, key=lambda request: request.steps[-1].at).order if moved else ""
