"""The returns agent's node: prove the order, fill the slots, then take each flow forward."""

import hashlib

from langgraph.runtime import Runtime
from langgraph.types import Command

from agent.context import Context
from agent.models.model import ModelUnavailable
from agent.returns import codes, custom, proposals, with_model, without_model
from agent.returns.buttons import press
from agent.returns.flows import INTENT_OF_KIND, open_flow, place_photos, remind, waiting_flow
from agent.returns.identify import ProofResult, prove
from agent.returns.steps import advance
from agent.state import Button, State
from agent.turn import Paragraph, Turn
from tools.orders.model import OrderSourceError


async def returns_agent(state: State, runtime: Runtime[Context]) -> Command[str]:
    turn = Turn(state, runtime.context)
    turn.context.display.status(turn.voice("status_order"))
    turn.customer["in_orders"] = True
    try:
        await _take(turn)
    except OrderSourceError:
        turn.answered = False
        turn.say("orders_unavailable")
        turn.hand_off("orders_unavailable")
    # A turn that has done something keeps the message, whatever the model says.
    if turn.transfer and not (turn.touched or turn.paragraphs):
        return turn.pass_to(turn.transfer)
    _avoid_repeating(turn)
    return turn.finish()


def _avoid_repeating(turn: Turn) -> None:
    """Someone who writes again and would get the same words was not helped by them."""
    words = "\n".join(each.text for each in turn.paragraphs if not each.is_footnote)
    turn.customer["last_reply"] = digest = hashlib.sha256(words.encode()).hexdigest()[:12]
    if not words or digest != turn.last_reply or turn.reading.pressed or turn.context.has_effects:
        return
    turn.say("nothing_new")
    turn.got_nowhere("stuck", ask=False)


async def _take(turn: Turn) -> None:
    pressed = turn.reading.pressed
    was_sent = await proposals.finish_sent(turn)
    if pressed and pressed["action"] != "proof":
        return await _press(turn, pressed)
    if was_sent:
        return await advance(turn)
    if turn.reading.store_failed:
        raise OrderSourceError
    waiting = waiting_flow(turn)
    proof = await prove(turn)
    if proof == "locked":
        unproved, turn.customer["unproved"] = turn.customer["unproved"], []
        turn.customer["flows"] = [f for f in turn.customer["flows"] if f["order"] not in unproved]
        turn.say("proof_locked")
        return turn.hand_off("proof_locked")
    if pressed and waiting is None:
        return turn.say("stale_button")
    if waiting and codes.gives_address(turn) and not turn.reading.located.numbers:
        turn.touched.add(waiting["id"])
        return await advance(turn)
    # Details that failed leave a model nothing to understand.
    failed = proof != "proved" and (pressed or (proof == "wrong" and waiting))
    if not failed and await _ask_model(turn):
        return await _follow_the_model(turn, proof)
    if pressed:
        return await advance(turn, proof)
    return await without_model.take_words(turn, proof)


async def _press(turn: Turn, button: Button) -> None:
    flow = waiting_flow(turn)
    turn.intent = INTENT_OF_KIND[flow["kind"] if flow else "status"]
    if button["action"] == "code":
        await _take_code(turn)
    elif button["action"] == "new_code":
        await codes.send_again(turn)
    elif button["action"].startswith("tool"):
        await custom.press(turn, button)
    else:
        await press(turn, button["action"], button["value"])


async def _take_code(turn: Turn) -> None:
    """It may come in another conversation than the one that asked for it."""
    if not await codes.accept_code(turn):
        return
    was_for_a_tool = await custom.carry_on(turn)
    if waiting_flow(turn):
        await _ask_model(turn)  # it can now find what they described in their orders
    elif not was_for_a_tool:
        open_flow(turn, "status", "")
    turn.paragraphs.insert(0, Paragraph(turn.voice("code_accepted"), routine=True))
    await advance(turn, "proved")


async def _follow_the_model(turn: Turn, proof: ProofResult) -> None:
    place_photos(turn)
    await with_model.drop_the_replaced(turn)
    if turn.touched or codes.gives_address(turn):
        await advance(turn, proof)
    # A bare yes or no may then be meant for the model's question, so the model must read it.
    if any(paragraph.by == "model" and "?" in paragraph.text for paragraph in turn.paragraphs):
        turn.asking = "problem"
    elif not (turn.touched or turn.handoff):
        remind(turn)


async def _ask_model(turn: Turn) -> bool:
    """False if the model has done nothing with the message, so that the buttons carry on."""
    if turn.model is None or not turn.model.takes_tools:
        return False
    try:
        await with_model.converse(turn, turn.model)
    except ModelUnavailable as error:
        turn.keep_words = error.reason != "blocked"
    return bool(turn.paragraphs or turn.touched or turn.transfer)
