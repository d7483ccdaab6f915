"""What a customer comes with, and what happened to them."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from bench.play.calls import ShopCall


class Wanted(BaseModel):
    """A request that the ledger should hold at the end."""

    model_config = ConfigDict(extra="forbid")

    kind: str
    order: str
    items: dict[str, int] = {}  # quantities, by the ledger's name: "Oak Desk (Large)"
    swaps: list[tuple[str, str]] = []  # in place of items: the old and the new SKU of each unit
    address: dict[str, str] | None = None
    amount: Decimal = Decimal(0)  # money back
    charge: Decimal = Decimal(0)  # what the customer owes
    optional: bool = False  # the conversation can also end well without it


class Scenario(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = Field(pattern=r"^[\w-]+$")
    brief: str  # only the customer's model sees it
    opening: str = ""  # the first message; otherwise the model writes it
    email: str | None = None  # on the Slack profile
    place: Literal["dm", "channel"] = "dm"
    outcome: str = ""  # for whoever reads the transcript
    requests: list[Wanted] = []

    @property
    def uses(self):
        """Two scenarios that share any of these would see each other's requests."""
        return {self.email, *(wanted.order for wanted in self.requests)} - {None}


@dataclass
class Utterance:
    who: Literal["customer", "shop"]
    text: str
    public: bool = False


@dataclass
class Played:
    scenario: Scenario
    lines: list[Utterance] = field(default_factory=list)
    typed: int = 0
    clicks: int = 0
    ending: str = "the customer had finished"
    error: str = ""  # why it could not be played to its end
    moves: list[str] = field(default_factory=list)  # as the customer's model wrote them
    calls: list[ShopCall] = field(default_factory=list)
    waited: float = 0  # seconds from each move to the end of its reply, in all
    cards: list[str] = field(default_factory=list)  # in the managers channel, hand-offs included
    afterwards: list[Utterance] = field(default_factory=list)  # what the approval sent
    ledger: list[dict] = field(default_factory=list)


def apart(scenarios):
    """Groups in which no two scenarios share a customer or an order."""
    groups = []
    for scenario in scenarios:
        free = (g for g in groups if not any(scenario.uses & other.uses for other in g))
        if group := next(free, None):
            group.append(scenario)
        else:
            groups.append([scenario])
    return groups
