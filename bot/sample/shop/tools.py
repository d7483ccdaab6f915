"""The sample shop's own tools. Yours would call your systems where these use two dicts."""

from typing import Annotated, Literal

from langchain.tools import ToolException, ToolRuntime, tool

from tools.customer import ProvedCustomer

POINTS = {"jordan@example.com": 320, "sam@example.com": 85}
MONTHS_PAUSED = {"jordan@example.com": 0}


@tool
def loyalty_points(runtime: ToolRuntime[ProvedCustomer]) -> str:
    """Show the customer's balance of loyalty points."""
    return f"You have {POINTS.get(runtime.context.email, 0)} loyalty points."


loyalty_points.metadata = {"readOnlyHint": True}


@tool
def pause_subscription(
    months: Annotated[Literal[1, 2, 3], "For how many months"], runtime: ToolRuntime[ProvedCustomer]
) -> str:
    """Pause the customer's monthly subscription box."""
    if runtime.context.email not in MONTHS_PAUSED:
        raise ToolException("There is no subscription for this address.")
    MONTHS_PAUSED[runtime.context.email] += months
    return f"Boxes that will be skipped: {MONTHS_PAUSED[runtime.context.email]}."
