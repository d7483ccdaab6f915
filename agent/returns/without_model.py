"""Typed words in an order conversation, when no model can read them.

They fill the slot that is waiting, ask after a request, or open a flow. Other text gets its answer
if it is a question, and otherwise the same buttons again.
"""

from agent import general
from agent.advisor import quoting
from agent.returns import requests, swaps
from agent.returns.choosing import take_item_names
from agent.returns.flows import (
    are_alike,
    is_about_goods,
    kind_of,
    remind,
    start_button,
    turn_to,
    waiting_flow,
)
from agent.returns.identify import ProofResult, own_orders
from agent.returns.intents import open_flows, take_claim
from agent.returns.steps import advance
from agent.routing.buttons import is_bare
from agent.state import Flow
from agent.turn import Turn
from kb.search.words import terms
from tools.access import offers_proof
from tools.actions.registry import ACTIONS
from tools.ledger.amounts import typed_amount


async def take_words(turn: Turn, proof: ProofResult) -> None:
    flow, guess, named = waiting_flow(turn), turn.reading.guess, turn.reading.located.numbers
    request, turn.customer["request"] = turn.reading.news or turn.customer["request"], ""
    if flow:
        turn_to(turn, flow["kind"])
    if flow and not named and await _try_to_fill(turn, flow, proof):
        turn.touched.add(flow["id"])
        await advance(turn, proof)
    elif guess.is_sure and guess.is_about_a_request and await requests.report(turn, named):
        turn.customer["request"] = request
        remind(turn)
    elif guess.is_sure and guess.topic == "withdraw" and not flow:
        turn.say("no_requests")
    elif request and not (flow or named) and await _follows_up(turn):
        await _report(turn, request)
    elif turn.message.photos and not (named or kind_of(guess)):
        await _take_photos(turn, flow)
    elif named or _wants_a_new_flow(turn, flow):
        # Once a request is sent for it, the next wish is as likely to be about another order.
        await open_flows(turn, flow, "" if request else turn.customer["order"])
        if turn.message.photos and not named:
            await _offer_to_attach(turn)
        await advance(turn, proof)
    else:
        await _take_an_aside(turn, flow)


async def _try_to_fill(turn: Turn, flow: Flow, proof: ProofResult) -> bool:
    """False if the words fill no slot of this flow."""
    step, has_details = flow["step"], offers_proof(turn.message.text)
    if step == "proof":
        return proof in ("proved", "wrong") or (has_details and "?" not in turn.text)
    if step == "order" and (turn.reading.located.unknown or has_details):
        return True
    if step == "new_item" and await swaps.take_product_name(turn, flow):
        return True
    if "?" in turn.text or flow["kind"] not in ACTIONS:
        return False
    has_claim = take_claim(turn, flow, turn.reading.guess)
    if step == "order" and has_claim:
        flow["said"] = turn.text
    if step == "items" and await take_item_names(turn, flow):
        return True
    if step == "form" and flow["kind"] == "adjustment" and await _is_an_amount(turn, flow):
        flow["form"] = {"amount": turn.text.strip()}
        return True
    if step == "reason" and await _is_a_reason(turn):
        flow["reason"] = turn.text
        return True
    return has_claim


async def _is_an_amount(turn: Turn, flow: Flow) -> bool:
    order = await turn.services.access.order(turn.user, flow["order"])
    return typed_amount(turn.text, order.currency, order.total) > 0


async def _is_a_reason(turn: Turn) -> bool:
    """Taking it for one sends nothing: the summary shows it, and still needs a yes."""
    guess = turn.reading.guess
    # Here, "that didn't help" is about the goods.
    is_chat = guess.intent == "smalltalk" and guess.topic != "unhelpful"
    other_wish = is_chat or guess.wants_a_person or guess.is_about_a_request
    if (guess.is_sure and other_wish) or is_bare(turn, "bare_yes", "loose_yes", "bare_no"):
        return False
    asks = guess.is_question and guess.topic != "remark"
    return not (asks and (await turn.library.find(turn.text, turn.focus)).answerable)


async def _follows_up(turn: Turn) -> bool:
    """Whether a message after a request, or after news of one, is about it, as "why?" is."""
    guess = turn.reading.guess
    if turn.message.photos or (guess.intent == "smalltalk" and guess.is_sure and not guess.is_idle):
        return False
    if not terms(turn.text):
        return True
    may_be = not guess.is_sure or (turn.reading.news and guess.intent == "question")
    return bool(may_be) and not (await turn.library.find(turn.text, turn.focus)).answerable


async def _report(turn: Turn, order: str) -> None:
    turn.customer["request"] = order
    if not await requests.report(turn, (order,)):
        turn.say("no_requests")
    turn.button(turn.voice("button_other_order"), "start", "status|")
    turn.offer_person("asked")


async def _take_photos(turn: Turn, flow: Flow | None) -> None:
    """A photo that names no wish."""
    pending = await requests.pending(turn)
    if flow and is_about_goods(flow):
        turn.say("photo_kept")
        await advance(turn)
    elif len(pending) == 1 and turn.reading.guess.exact:
        await requests.add_photos(turn, pending[0].id)
    elif "?" in turn.text:
        await quoting.reply(turn, await quoting.look_up(turn))
    else:
        turn.intent, turn.asking = "refund", "problem"
        turn.say("photo_only")
        await _offer_to_attach(turn)
        start_button(turn, "return")
        start_button(turn, "replacement")


async def _offer_to_attach(turn: Turn) -> None:
    for request in await requests.pending(turn):
        turn.button(turn.voice("button_attach", order=request.order), "attach", request.id)


def _wants_a_new_flow(turn: Turn, waiting: Flow | None) -> bool:
    guess = turn.reading.guess
    if not (kind := kind_of(guess)) or not (guess.is_sure or turn.message.photos):
        return False
    if waiting is None or waiting["step"] == "exception":
        return True
    if kind == "status" and waiting["step"] in ("order", "proof"):
        return False  # "I don't know my order number"
    return not guess.is_about_a_request and not are_alike(kind, waiting["kind"])


async def _take_an_aside(turn: Turn, flow: Flow | None) -> None:
    """A wish for a person, a question, small talk, or words that could not be read."""
    guess = turn.reading.guess
    if guess.is_sure and guess.wants_a_person:
        return await general.fetch_a_person(turn)
    flow = None if flow and flow["step"] == "exception" else flow
    is_chat = guess.intent == "smalltalk" and (not flow or (guess.exact and not guess.is_idle))
    asks = "?" in turn.text or (guess.intent == "question" and not (flow and guess.topic))
    may_want_a_tool = bool(turn.reading.tools) and not is_chat
    if asks or may_want_a_tool or not (flow or is_chat):
        findings = await quoting.look_up(turn)
        if findings.answerable or findings.choices or may_want_a_tool or not flow:
            turn.intent = "question"
            await quoting.reply(turn, findings)
            return remind(turn)
        turn.question = ""
    if is_chat:
        await general.make_small_talk(turn)
        remind(turn)
    elif flow and not turn.caller.bystander:
        await _ask_again(turn, flow)
    return None


async def _ask_again(turn: Turn, flow: Flow) -> None:
    if flow["step"] == "proof" or (flow["step"] == "order" and not await own_orders(turn)):
        turn.say("help_with_code" if turn.services.access.codes else f"help_with_{flow['step']}")
    elif "?" in turn.text and turn.reading.guess.is_question:
        turn.say_unknown()
    else:
        turn.say("not_understood")
    turn.touched.add(flow["id"])
    turn.got_nowhere("stuck", ask=False)
    await advance(turn)
