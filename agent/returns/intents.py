"""Opens flows from typed words without a model: the classifier reads each clause by itself."""

import re
from dataclasses import dataclass
from typing import cast, get_args

from agent.advisor import quoting
from agent.returns.flows import is_about_goods, kind_of, open_flow, set_aside
from agent.routing.router import Guess
from agent.state import Flow, FlowKind
from agent.turn import Turn
from kb.answers.question import questions_in
from kb.search.words import terms
from kb.sentences import split_sentences
from tools.actions.registry import ACTIONS
from tools.ledger.quote import Claim
from tools.orders.numbers import digits_key
from tools.text import without_contact_details, without_email

_MOST_SENTENCES = 8
_LONGEST_SAID = 1000
_MOST_OFFERS = 2


@dataclass(frozen=True)
class _Clause:
    text: str
    guess: Guess
    order: str = ""


async def open_flows(turn: Turn, waiting: Flow | None, last_order: str) -> None:
    """A flow for each order named, or else one for `last_order`. Questions are answered too."""
    whole, clauses = turn.reading.guess, _clauses(turn)
    await _answer_questions(turn, clauses)
    naming = [clause for clause in clauses if clause.order]
    others = [clause for clause in clauses if not clause.order]
    if not naming:
        order = "" if turn.reading.located.unknown or whole.topic == "list" else last_order
        if not (order or turn.paragraphs or turn.reading.located.unknown):
            await _consult_the_documents(turn)
        _fill(turn, open_flow(turn, _kind_meant(turn, whole, waiting), order), clauses)
    for clause in naming:
        guesses = [clause.guess, whole] if len(naming) == 1 else [clause.guess]
        guess = next((each for each in guesses if each.is_sure and kind_of(each)), None)
        flow = open_flow(turn, _kind_meant(turn, guess, waiting), clause.order)
        _fill(turn, flow, [clause, *others])
    if whole.topic == "refund_status":
        turn.intent = "refund"
    _set_aside_the_replaced(turn)


def take_claim(turn: Turn, flow: Flow, guess: Guess) -> bool:
    """Note that the goods came damaged, wrong or not at all, if the guess is surely that."""
    fits = (
        flow["kind"] in ("status", "replacement") if guess.topic == "lost" else is_about_goods(flow)
    )
    if not (fits and guess.is_sure and guess.topic in get_args(Claim)):
        return False
    flow["claim"], flow["reason"] = cast(Claim, guess.topic), turn.text
    flow["loose_claim"] = True
    return True


def _clauses(turn: Turn) -> list[_Clause]:
    """The message's sentences. One that names several orders is cut after each number."""
    router, left = turn.services.router, list(turn.reading.located.numbers)
    sentences = split_sentences(without_email(turn.message.text, ""))
    sentences[_MOST_SENTENCES:] = [" ".join(sentences[_MOST_SENTENCES:])]
    clauses: list[_Clause] = []
    for sentence in filter(None, sentences):
        ends = {n: found.end() for n in left if (found := _number_in(sentence, n))}
        numbers = sorted(ends, key=ends.__getitem__)
        left = [number for number in left if number not in ends]
        cuts = [0, *(ends[number] for number in numbers[:-1]), len(sentence)]
        guess = Guess()
        for order, start, end in zip(numbers or [""], cuts, cuts[1:], strict=False):
            text = sentence[start:end]
            # In "return 1001 and 1002", the second number says nothing of its own.
            if len(numbers) < 2 or terms(text) - terms(order):
                guess = router.guess(text)
            masked = without_contact_details(text, turn.library.publishes)
            clauses.append(_Clause(masked, guess, order))
    return clauses + [_Clause("", turn.reading.guess, number) for number in left]


def _number_in(text: str, number: str) -> re.Match[str] | None:
    return re.search(r"[\W_]?".join(map(re.escape, digits_key(number))), text, re.IGNORECASE)


def _kind_meant(turn: Turn, guess: Guess | None, waiting: Flow | None) -> FlowKind:
    kind = kind_of(guess) if guess and not guess.is_about_a_request else None
    # An order's number alone looks like asking after it, but may be the answer or a correction.
    if waiting and waiting["step"] != "exception" and "?" not in turn.text:
        is_asked_for = waiting["step"] in ("order", "proof")
        corrects = not kind and turn.reading.guess.intent not in ("question", "order_status")
        if corrects or (is_asked_for and kind in (None, "status")):
            return waiting["kind"]
    return kind or "status"


def _fill(turn: Turn, flow: Flow, clauses: list[_Clause]) -> None:
    # "I love the comb" names an item too, but asks for nothing.
    asking = [each for each in clauses if each.order or kind_of(each.guess) == flow["kind"]]
    said = [flow["said"], *(each.text for each in asking or clauses)]
    flow["said"] = " ".join(said).strip()[-_LONGEST_SAID:]
    for each in clauses:
        take_claim(turn, flow, each.guess)


def _set_aside_the_replaced(turn: Turn) -> None:
    """Only a model can tell "also" from "instead", so a new wish replaces one that is like it."""
    flows = [flow for flow in turn.customer["flows"] if flow["kind"] != "status"]
    new = [flow for flow in flows if flow["id"] in turn.touched]
    for flow in flows:
        is_like = any(flow["kind"] == n["kind"] or flow["order"] == n["order"] for n in new)
        if is_like and flow not in new and flow["kind"] in ACTIONS:
            set_aside(turn, flow)


async def _answer_questions(turn: Turn, clauses: list[_Clause]) -> None:
    """Such as a price asked beside a request."""
    for each in clauses:
        if "?" in each.text and not each.order and each.guess.is_question:
            findings = await quoting.look_up(turn, each.text)
            if findings.answerable:
                quoting.quote(turn, findings)
            else:
                turn.say("unknown_question", question=each.text)


async def _consult_the_documents(turn: Turn) -> None:
    """Without an order, "can I swap it for a bigger size" may be asking only for the rules."""
    guess = turn.reading.guess
    is_plain_wish = guess.exact and "?" not in turn.text
    is_plain_wish |= guess.topic == "address_change" and not questions_in(turn.text)
    # "How long until my order ships?" is as much about every order as about theirs.
    may_be_general = guess.topic == "tracking" or (
        not guess.topic and guess.is_weak and questions_in(turn.text)
    )
    if is_plain_wish or (guess.intent == "order_status" and not may_be_general):
        return
    findings = await quoting.look_up(turn)
    if findings.answerable:
        quoting.quote(turn, findings)
        return
    turn.question = ""
    for offer in findings.offers[:_MOST_OFFERS]:
        turn.button(offer.title, "section", offer.id)
