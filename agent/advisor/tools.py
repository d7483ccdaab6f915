"""The advisor's tools. They read only what every customer may read."""

from typing import Annotated, Literal

from langchain_core.tools import BaseTool, InjectedToolArg, ToolException, tool

from agent.prompting.prompt import options_of
from agent.turn import Turn
from kb.findings import Findings

CurrentTurn = Annotated[Turn, InjectedToolArg]
"""An argument that the model neither sees nor sets. It holds the runtime context's caller."""

_LONGEST_QUERY = 300


@tool(response_format="content_and_artifact")
async def search(query: str, turn: CurrentTurn) -> tuple[str, Findings]:
    """Search the shop's documents, in English."""
    found = await turn.library.find(query[:_LONGEST_QUERY], turn.focus)
    turn.used_tool("search", query[:_LONGEST_QUERY], found.passages)
    return "", found


@tool(response_format="content_and_artifact")
async def catalogue(query: str, turn: CurrentTurn) -> tuple[str, Findings]:
    """The price, stock and code of each option of the products described. Empty: the range."""
    library, query = turn.library, query[:_LONGEST_QUERY]
    cards = await library.run(library.catalogue, query, turn.focus)
    names = (*library.products_among(cards)[::-1], query)
    options = options_of(choice for name in names for choice in library.choices_for(name, name))
    turn.used_tool("catalogue", query, cards)
    return "", Findings(passages=(*cards, *options[::-1]))


@tool(return_direct=True)
async def offer_person(turn: CurrentTurn) -> str:
    """Offer a person, when the documents do not answer all or part of the question."""
    turn.unanswered = True
    return "Offered."


@tool(return_direct=True)
async def hand_off(
    why: Literal["asked", "unable", "danger", "legal", "anger", "guidance"], turn: CurrentTurn
) -> str:
    """Fetch a person now. "danger": injury or a risk to health. "legal": also a chargeback."""
    turn.intent = "human"
    turn.hand_off(why)
    return "The team has been asked."


@tool(return_direct=True)
async def transfer_to_orders(turn: CurrentTurn) -> str:
    """For anything about their own order: its delivery, a change, a return or a refund."""
    return transfer(turn, "returns_agent")


def transfer(turn: Turn, node: str) -> str:
    if node in turn.context.path:
        raise ToolException("That agent passed this message to you. Reply yourself.")
    turn.transfer = node
    return "Transferred."


TOOLS: list[BaseTool] = [search, catalogue, offer_person, hand_off, transfer_to_orders]
