"""One turn's record of model calls, tool calls and grounding checks."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Task = Literal["answer", "returns", "route", "suggest", "check"]
Failure = Literal["slow", "broken", "blocked", "resting", "over_budget"]
"""Why a model gave nothing. With the last two, no request was sent."""


@dataclass(frozen=True)
class ModelCall:
    task: Task
    model: str
    tokens_in: int
    tokens_out: int
    ms: int
    outcome: Literal["ok"] | Failure


@dataclass(frozen=True)
class ToolCall:
    name: str
    query: str
    sources: list[str]


@dataclass(frozen=True)
class SentenceCheck:
    sentence: str
    problem: str
    """Why the sentence was dropped; empty if it passed."""


@dataclass
class Meter:
    calls: list[ModelCall] = field(default_factory=list)
    tools: list[ToolCall] = field(default_factory=list)
    checks: list[SentenceCheck] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return sum(call.tokens_in + call.tokens_out for call in self.calls)

    def to_dict(self) -> dict[str, Any]:
        """As JSON. Sentences that passed are only counted, since the reply holds them."""
        return {
            "calls": [asdict(call) for call in self.calls],
            "tools": [asdict(call) for call in self.tools],
            "checked": len(self.checks),
            "dropped": [asdict(check) for check in self.checks if check.problem],
        }
