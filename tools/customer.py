"""Who a shop's own tool acts for, and what comes of running it."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class ProvedCustomer:
    """A tool's `runtime.context`. It comes from a Slack profile or a mailed code, never a model."""

    email: str  # in lower case
    name: str  # on their latest order; "" if they have none
    orders: tuple[str, ...]  # the numbers of their latest orders, newest first
    slack_user: str
    proof: str  # "profile" or "code"
    request_id: str = ""  # of the approved request; "" for a read-only tool


@dataclass(frozen=True)
class ToolResult:
    # "refused": it did nothing. "unknown": it failed or took too long, and may have done its work.
    status: Literal["done", "refused", "unknown"]
    text: str


class ToolRunner(Protocol):
    async def run(
        self, name: str, arguments: dict[str, Any], customer: ProvedCustomer
    ) -> ToolResult:
        """Run it once, within a deadline. It does not raise."""
