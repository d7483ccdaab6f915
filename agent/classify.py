"""Decides which node takes a message: first by what the bot has just asked, then by the router."""

import re
from typing import Literal

from agent.answering import picks_a_product
from agent.language import detect_language
from agent.reading.consent import after_yes, backs_out, says_no
from agent.reading.grounds import claim_in, gives_reason
from agent.reading.phrasing import is_courtesy, is_opener, is_question, is_thanks
from agent.reading.wishes import (
    asks_for_contact_details,
    asks_for_news,
    asks_where_number_is,
    has_number,
    is_request,
    returns_from_an_order,
)
from agent.returns.errands import errand_kind
from agent.returns.hearing import continues_errand
from agent.router import SURE, Guess
from agent.turn import Turn
from tools.refunds.model import MAX_PHOTOS
from tools.wording import without_email

Route = Literal["product_advisor", "returns_agent", "general", "hand_off"]

_EMOJI = re.compile(r":[\w+'-]+:")
_BARE_ORDER_NUMBER = re.compile(
    r"\W*(?:(?:my|mi) )?(?:(?:order|pedido)(?: (?:number|no\.?))?(?: is)?\W*)?"
    r"[a-z]{0,5}[ -]?\d[\d-]{2,}\W*",
    re.IGNORECASE,
)


async def choose_route(turn: Turn) -> Route:
    message, person = turn.message, turn.person
    offered, person["offered"] = person["offered"], ""
    turn.guess = None
    if message.action == "person":
        person["offered"] = offered
        return "hand_off"
    if message.action:
        return "product_advisor" if message.action in ("ask", "choose") else "returns_agent"

    text = message.text
    person["photos"] = [*person["photos"], *message.photos][-MAX_PHOTOS:]
    turn.memory["language"] = detect_language(text, turn.memory["language"])
    if offered and after_yes(text) == "":
        person["offered"] = offered
        return "hand_off"
    if offered and says_no(text):
        turn.guess = Guess("smalltalk", 1.0, "okay")
        return "general"
    if picks_a_product(turn):
        return "product_advisor"
    if await continues_errand(turn):
        return "returns_agent"
    # An address says nothing of what they want, and no model should see it.
    words = without_email(text, "")
    turn.guess = _plain_case(turn) or await turn.services.router.classify(words, turn.meter)
    if message.photos and turn.guess.intent == "smalltalk":
        turn.guess = Guess("refund", 1.0, "photo")
    return await _route_for(turn, turn.guess)


def _plain_case(turn: Turn) -> Guess | None:
    """Messages that need no router."""
    text, person = turn.message.text, turn.person
    has_words = any(character.isalnum() for character in _EMOJI.sub("", text))
    if turn.message.photos and (not has_words or claim_in(text)):
        return Guess("refund", 1.0, "" if has_words else "photo")
    if not has_words:
        return Guess("smalltalk", 1.0, "emoji" if text.strip(" ?") else "greeting")
    if is_thanks(text):
        return Guess("smalltalk", 1.0, "thanks")
    if after_yes(text) == "":
        return Guess("smalltalk", 1.0, "emoji")
    if says_no(text):
        return Guess("smalltalk", 1.0, "okay")
    if is_opener(text) and len(text) < 80:
        return Guess("smalltalk", 1.0, "greeting")
    if person["request"] and backs_out(text) and not is_question(text):
        return Guess("refund", 1.0, "withdraw")
    if person["request"] and asks_for_news(text):
        return Guess("refund", 1.0, "refund_status")
    if (person["order"] or person["photos"]) and claim_in(text):
        return Guess("refund", 1.0, "")
    if returns_from_an_order(text) and turn.services.router.guess(text).intent in (
        "question",
        "smalltalk",
    ):
        return Guess("refund", 1.0, "")
    is_bare_number = _BARE_ORDER_NUMBER.fullmatch(text) and not turn.memory["focus"]
    if is_bare_number or (asks_where_number_is(text) and len(text.split()) <= 5):
        return Guess("order_status", 1.0, "")
    return None


async def _route_for(turn: Turn, guess: Guess) -> Route:
    if guess.intent == "question" or await _documents_know_better(turn, guess):
        return "product_advisor"
    if guess.intent == "smalltalk":
        return "general"
    return "hand_off" if errand_kind(guess) is None else "returns_agent"


async def _documents_know_better(turn: Turn, guess: Guess) -> bool:
    """The router knows no shop, so a shop's own subjects can look like something else to it."""
    text, library = turn.message.text, turn.services.knowledge.library
    if guess.intent == "smalltalk":
        if guess.topic in ("emoji", "okay") or is_courtesy(text):
            return False
        findings, idle = await library.find(text), guess.topic in ("chatter", "")
        return findings.taught or (idle and (findings.answerable or is_question(text)))
    if guess.intent == "human" and not errand_kind(guess) and asks_for_contact_details(text):
        turn.reply.intent = guess.intent
        return True
    if errand_kind(guess) and not turn.services.has_orders():
        # With no order to look up, what the shop has taught is all the help there is.
        turn.reply.intent = guess.intent
    elif has_number(text) or is_request(text):
        return False
    elif guess.confidence >= SURE:
        return guess.intent == "refund" and await _asks_more_of_the_product(turn)
    return library.taught_answer(text) is not None


async def _asks_more_of_the_product(turn: Turn) -> bool:
    """A question that the page of the product under discussion answers, and not the policy."""
    text, focus = turn.message.text, tuple(turn.memory["focus"])
    if not (focus and is_question(text)) or gives_reason(text):
        return False
    library = turn.services.knowledge.library
    findings, policy = await library.find(text, focus), library.policy()
    return findings.answerable and not (policy and policy.source in findings.sources)
