"""A cache for a method that does not keep its object alive."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, cast
from weakref import WeakMethod

Result = TypeVar("Result")


def remembered(method: Callable[[str], Result]) -> Callable[[str], Result]:
    """A plain `lru_cache` would make a cycle, and a replaced library would linger in memory."""
    weak = WeakMethod(method)
    return lru_cache(maxsize=4096)(lambda text: cast(Callable[[str], Result], weak())(text))
