"""Each action as a model's tool. It fills a flow's slots, and the desk does the rest."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import ConfigDict, Field, create_model
from rapidfuzz import fuzz, utils

from agent.advisor.tools import CurrentTurn
from agent.prompting.history import own_words
from agent.returns import proposals
from agent.returns.flows import are_alike, fitted, open_flow
from agent.returns.identify import own_order
from agent.state import Flow
from agent.turn import Turn
from kb.findings import Findings, Passage
from kb.sentences import split_sentences
from tools.actions.base import Action
from tools.actions.registry import ACTIONS
from tools.ledger.quote import Ask, Refusal
from tools.orders.model import Order
from tools.orders.numbers import choose

_QUOTED = 90
_SCRAP = 12  # a sentence this short, such as "no", is found inside any reason
_LEAVE_OUT = (
    "Nothing is proposed: this refuses items that have no fault. Propose again without those, and "
    "tell them why."
)
_CHOOSE_AGAIN = "Nothing is proposed. Take a code in stock from the catalogue, or ask them."
_REFUSED = (
    "The desk refuses this, and will tell them so after your words. If the documents give them a "
    "right that the desk has missed, call drop_proposal and hand_off instead."
)


@cache
def proposing_tools(kinds: frozenset[str], *, offers_credit: bool) -> list[BaseTool]:
    """One for each kind that the shop has turned on. A swap is one tool, shipped or not."""
    return [
        _tool(action, offers_credit=offers_credit)
        for kind, action in ACTIONS.items()
        if kind != "change_items" and any(are_alike(kind, each) for each in kinds)
    ]


def _tool(action: type[Action], *, offers_credit: bool) -> BaseTool:
    async def propose(
        turn: Turn, store_credit: bool = False, **needs: Any
    ) -> tuple[str, Findings | None]:
        wish = action(**needs)
        number = order_meant(turn, wish.order)
        order = await own_order(turn, number) if number else None
        try:
            ask = wish.ask(order)
        except ValueError as error:
            raise ToolException(str(error)) from None
        ask = replace(ask, kind=ACTIONS[fitted(ask.kind, order)].kind, to_credit=store_credit)
        if order and (objection := await _objection(turn, wish, ask, order)):
            return objection
        flow = open_flow(turn, ask.kind, number)
        _fill(flow, ask, await _items(turn, ask, order))
        flow["shortlists"] = wish.shortlists(order) if order else {}
        flow["reason"] = _own_words_for(turn, wish.reason) or flow["reason"]
        if order and isinstance(found := await proposals.quote(turn, flow), Refusal):
            return _REFUSED, await _refusal(turn, found)
        return "The desk shows it.", None

    more: dict[str, Any] = {"turn": (CurrentTurn, ...)}
    if offers_credit and action.kind != "change_address":
        choice = Field(False, description="Only if they choose store credit rather than money")
        more["store_credit"] = (bool, choice)
    config = ConfigDict(arbitrary_types_allowed=True)
    return StructuredTool.from_function(
        coroutine=propose,
        name=f"propose_{action.kind}",
        description=" ".join((action.__doc__ or "").split()),
        args_schema=create_model(action.__name__, __base__=action, __config__=config, **more),
        return_direct=True,
        response_format="content_and_artifact",
    )


async def _objection(
    turn: Turn, wish: Action, ask: Ask, order: Order
) -> tuple[str, Findings] | None:
    """What the model can put right by itself, before the customer hears of it."""
    quote = partial(turn.services.requests.quote, turn.user, order.number)
    # One item's fault must not carry another past the rules.
    sound = wish.sound_lines(order)
    alone = await quote(Ask(ask.kind, sound)) if sound else None
    if isinstance(alone, Refusal) and alone.exception_possible:
        return _LEAVE_OUT, await _refusal(turn, alone)
    found = await quote(ask) if ask.swaps else None
    if isinstance(found, Refusal) and found.reason in ("not_sold", "out_of_stock", "same_item"):
        return _CHOOSE_AGAIN, await _refusal(turn, found)
    return None


async def _items(turn: Turn, ask: Ask, order: Order | None) -> dict[str, int] | None:
    if order and ask.lines and ask.kind == "return":
        left = await turn.services.requests.returnable(turn.user, order.number)
        # As "everything", it leaves out what the policy does not cover.
        if len(left) > 1 and ask.lines == {line.id: line.quantity for line in left}:
            return {}
    return dict(ask.lines) if ask.lines else None


def _fill(flow: Flow, ask: Ask, items: dict[str, int] | None) -> None:
    if ask.claim != flow["claim"]:
        flow["shown"] = ""  # the sum may be the same, but they have not seen this claim
    if items and flow["items"] and items.keys().isdisjoint(flow["items"]):
        flow["reason"] = ""  # it was about other goods
    flow["items"], flow["claim"], flow["step"] = items, ask.claim, ""
    flow["loose_claim"], flow["said"] = False, ""
    flow["swaps"] = [list(swap) for swap in ask.swaps]
    flow["form"] = dict(ask.form) if ask.form else flow["form"]
    flow["wants_money"], flow["to_credit"] = ask.wants_money, ask.to_credit


async def _refusal(turn: Turn, refusal: Refusal) -> Findings:
    """News for the model, which wrote before it knew this and is therefore called again."""
    return Findings(passages=(Passage("", "Refused", await proposals.why_not(turn, refusal)),))


def order_meant(turn: Turn, typed: str) -> str:
    """An order of theirs, or one that they named themselves. A model cannot bring in another."""
    if number := choose(typed, turn.known_orders):
        return number
    if typed.strip() and not turn.reading.located.unknown:
        raise ToolException("That is none of their orders. Leave it empty, and the desk asks.")
    return ""


def _own_words_for(turn: Turn, reason: str) -> str:
    """The customer's sentences that the model's reason quotes, or else the one most like it.

    A manager reads only the customer's words, and never half a sentence of them.
    """
    messages = [turn.text, *reversed(own_words(turn.state["messages"], turn.user))]
    said = dict.fromkeys(sentence for text in messages for sentence in split_sentences(text))
    if not (reason.strip() and said):
        return ""
    within = partial(fuzz.partial_ratio, reason, processor=utils.default_process)
    quoted = [text for text in said if len(text) > _SCRAP and within(text) >= _QUOTED]
    return " ".join(quoted) or max(
        said, key=partial(fuzz.WRatio, reason, processor=utils.default_process)
    )
