"""What the page suggests trying first."""

import tomllib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal


@dataclass
class TourStep:
    """Something for `persona` to say, a visit to the managers channel, or something to `do`."""

    section: str
    label: str
    persona: str = "jordan"
    where: Literal["channel", "thread", "managers"] = "channel"
    do: Callable[[], Awaitable[str]] | None = None


def sample_tour(start_sale: Callable[[], Awaitable[str]]) -> list[TourStep]:
    steps = [
        TourStep(**{**step, "do": start_sale if step.get("do") == "start_sale" else None})
        for step in _script()["sample"]
    ]
    return steps + _for_every_shop()


def shop_tour(questions: Sequence[str]) -> list[TourStep]:
    steps = [TourStep("Ask", question) for question in questions]
    return steps + [TourStep(**step) for step in _script()["own_shop"]] + _for_every_shop()


def _for_every_shop() -> list[TourStep]:
    return [TourStep(**step) for step in _script()["every_shop"]]


def _script() -> dict[str, list[Any]]:
    return tomllib.loads(files("bot.playground").joinpath("tour.toml").read_text("utf-8"))
