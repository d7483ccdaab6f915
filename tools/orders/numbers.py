"""How order numbers are compared and order lines are named, for every source alike."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_PUNCTUATION = re.compile(r"[\W_]")
_DIGITS = re.compile(r"\d(?:.*\d)?")


def number_key(number: str) -> str:
    """`#LLM-1001` and `llm 1001` both give `LLM1001`."""
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", number)).upper()


def digits_key(number: str) -> str:
    """What is left when a customer leaves out the shop's letters: `LLM-1001` gives `1001`."""
    return found[0] if (found := _DIGITS.search(number_key(number))) else ""


def choose(typed: str, numbers: Iterable[str]) -> str | None:
    """The one of `numbers` that was meant: the same number, or the only one with those digits."""
    key, known = number_key(typed), set(numbers)
    if typed in known:
        return typed
    matches = [number for number in known if number_key(number) == key]
    if not matches and key.isdigit():
        matches = [number for number in known if digits_key(number) == key]
    return matches[0] if len(matches) == 1 else None


def line_ids(names: Iterable[str]) -> list[str]:
    """Ids that survive a new export, from each line's SKU or else its name and variant."""
    seen: Counter[str] = Counter()
    ids = []
    for name in names:
        plain = " ".join(name.casefold().split())
        seen[plain] += 1
        ids.append(plain if seen[plain] == 1 else f"{plain}~{seen[plain]}")
    return ids
