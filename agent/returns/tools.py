"""The returns agent's tools. They only propose, and reach only the caller's proved orders."""

from functools import partial
from typing import Any, Literal

from langchain_core.tools import BaseTool, StructuredTool, ToolException, tool
from pydantic import ConfigDict, create_model
from rapidfuzz import fuzz, utils

from agent.advisor.tools import CurrentTurn, catalogue, offer_person, search, transfer
from agent.history import own_words
from agent.returns import proposals, requests
from agent.returns.flows import open_flow, set_aside
from agent.returns.identify import discuss, own_order
from agent.sentences import split_sentences
from agent.state import Flow
from agent.turn import Turn
from kb.findings import Findings, Passage
from tools.actions.base import Action
from tools.actions.registry import ACTIONS
from tools.orders.numbers import choose
from tools.refunds.model import Refusal

_QUOTED = 90
_SCRAP = 12  # a sentence this short, such as "no", is found inside any reason
_LEAVE_OUT = (
    "Nothing is proposed: this refuses items that have no fault. Propose again without those, and "
    "tell them why."
)
_REFUSED = (
    "The desk refuses this, and will tell them so after your words. If the documents give them a "
    "right that the desk has missed, call drop_proposal and hand_off instead."
)


@tool(return_direct=True)
async def show_order(turn: CurrentTurn, order: str = "") -> str:
    """Show an order's status, items and tracking, or ask for the number or proof it needs."""
    open_flow(turn, "status", _order_meant(turn, order))
    return "Shown."


@tool(return_direct=True)
async def send_request(order: str, turn: CurrentTurn) -> str:
    """Send a proposal to a manager, only if their last message clearly agrees to its summary."""
    flow = _proposal(turn, order)
    turn.touched.add(flow["id"])
    if turn.message.action or not await proposals.send(turn, flow, turn.words):
        return "Not sent. The desk shows the summary and asks them."
    return "Sent."


@tool(return_direct=True)
async def drop_proposal(turn: CurrentTurn, order: str = "") -> str:
    """Drop an unsent proposal that they no longer want."""
    flow = _proposal(turn, order)
    set_aside(turn, flow)
    turn.touched.add(flow["id"])
    return "Dropped."


@tool(return_direct=True)
async def show_requests(turn: CurrentTurn, order: str = "") -> str:
    """Show how their sent requests stand, with the manager's note and a button to withdraw each."""
    number = _order_meant(turn, order)
    if not await requests.report(turn, (number,) if number else ()):
        raise ToolException("They have sent no such request. show_order gives the store's refunds.")
    return "Shown."


@tool(return_direct=True)
async def add_photos(order: str, turn: CurrentTurn) -> str:
    """Add the photos that they just sent to the pending request for this order."""
    number = _order_meant(turn, order)
    refund = next((r for r in await requests.pending(turn) if r.order == number), None)
    if refund is None or not turn.customer["photos"]:
        raise ToolException("There is no new photo, or no pending request for that order.")
    await requests.add_photos(turn, refund.id)
    return "Added."


@tool(return_direct=True)
async def hand_off(
    why: Literal[
        "asked", "exchange", "address_change", "unable", "danger", "legal", "anger", "guidance"
    ],
    turn: CurrentTurn,
    order: str = "",
) -> str:
    """Fetch a person now. "danger": injury or a risk to health. "legal": also a chargeback."""
    number = choose(order, turn.known_orders) or ""
    if why == "exchange" or why == "address_change":
        open_flow(turn, why, number)  # staff get these with a proved order
        return "The team will be asked."
    if number and await own_order(turn, number):
        discuss(turn, number)
    turn.intent = "human"
    turn.hand_off(why)
    return "The team has been asked."


@tool(return_direct=True)
async def transfer_to_advisor(turn: CurrentTurn) -> str:
    """For a message that is only a general question on products or the shop. Write nothing."""
    return transfer(turn, "product_advisor")


def _proposing_tool(action: type[Action]) -> BaseTool:
    async def propose(turn: Turn, **needs: Any) -> tuple[str, Findings | None]:
        wish = action(**needs)
        number = _order_meant(turn, wish.order)
        order = await own_order(turn, number) if number else None
        try:
            items = wish.lines(order) if order else None
        except ValueError as error:
            raise ToolException(str(error)) from None
        if order and (sound := wish.sound_lines(order)):
            # One item's fault must not carry another past the rules.
            alone = await turn.services.refunds.quote(turn.user, number, action.kind, sound)
            if isinstance(alone, Refusal):
                return _LEAVE_OUT, await _refusal(turn, alone)
        if order and items:
            left = await turn.services.refunds.returnable(turn.user, number)
            # As "everything", it leaves out what the policy does not cover.
            if len(left) > 1 and items == {line.id: line.quantity for line in left}:
                items = {}
        flow = open_flow(turn, action.kind, number)
        if wish.fault() != flow["claim"]:
            flow["shown"] = ""  # the sum may be the same, but they have not seen this claim
        if items and flow["items"] and items.keys().isdisjoint(flow["items"]):
            flow["reason"] = ""  # it was about other goods
        flow["items"], flow["claim"], flow["step"] = items, wish.fault(), ""
        flow["reason"] = _own_words_for(turn, wish.reason) or flow["reason"]
        if order and isinstance(found := await proposals.quote(turn, flow), Refusal):
            return _REFUSED, await _refusal(turn, found)
        return "The desk shows it.", None

    config = ConfigDict(arbitrary_types_allowed=True)
    schema = create_model(
        action.__name__, __base__=action, __config__=config, turn=(CurrentTurn, ...)
    )
    return StructuredTool.from_function(
        coroutine=propose,
        name=f"propose_{action.kind}",
        description=action.__doc__,
        args_schema=schema,
        return_direct=True,
        response_format="content_and_artifact",
    )


async def _refusal(turn: Turn, refusal: Refusal) -> Findings:
    """News for the model, which wrote before it knew this and is therefore called again."""
    return Findings(passages=(Passage("", "Refused", await proposals.why_not(turn, refusal)),))


def _order_meant(turn: Turn, typed: str) -> str:
    """An order of theirs, or one that they named themselves. A model cannot bring in another."""
    if number := choose(typed, turn.known_orders):
        return number
    if typed.strip() and not turn.reading.located.unknown:
        raise ToolException("That is none of their orders. Leave it empty, and the desk asks.")
    return ""


def _proposal(turn: Turn, typed: str) -> Flow:
    in_turn = sorted(turn.customer["flows"], key=lambda flow: flow["kind"] in ACTIONS)
    flows = {flow["order"]: flow for flow in in_turn}  # a proposal wins over an order's other flows
    if (number := choose(typed, flows)) is not None:
        return flows[number]
    if len(flows) == 1 and not typed.strip():
        return next(iter(flows.values()))
    raise ToolException("There is no open proposal for that order.")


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


TOOLS: list[BaseTool] = [
    *map(_proposing_tool, ACTIONS.values()),
    send_request,
    drop_proposal,
    show_order,
    show_requests,
    add_photos,
    search,
    catalogue,
    offer_person,
    hand_off,
    transfer_to_advisor,
]
