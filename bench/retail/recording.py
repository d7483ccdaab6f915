"""A saved run: each move of the customers and each reply of the shop's model."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from bench.play.calls import ShopCall
from bench.play.report import verdict_of


class RecordedTask(BaseModel):
    right: bool
    moves: list[str]
    calls: list[ShopCall]

    @property
    def finished(self):
        """After a failed call Deskhand goes on without a model, which would flatter its count."""
        return self.right and all(call.ok for call in self.calls)


class Recording(BaseModel):
    bot: Literal["deskhand", "stock"]
    model: str
    data: Path
    tasks: dict[str, RecordedTask]

    @classmethod
    def of(cls, results, **about):
        tasks = {
            played.scenario.id: RecordedTask(
                right=verdict_of(played).right, moves=played.moves, calls=played.calls
            )
            for played in results
        }
        return cls(tasks=tasks, **about)
