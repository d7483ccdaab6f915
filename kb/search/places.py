"""The countries that a question may name."""

from collections.abc import Sequence
from functools import lru_cache

from babel import Locale
from babel.numbers import get_territory_currencies

from kb.search.words import tokens

_LONGEST_NAME = 3
# They are as likely to be a state, a name or a thing to eat or wear.
_AMBIGUOUS = frozenset({"GE", "JE", "JO", "TD", "ZZ"})


def country_in(words: Sequence[str]) -> str:
    """The words of the first country that is named, or ""."""
    for start in range(len(words)):
        for length in range(_LONGEST_NAME, 0, -1):
            name = " ".join(words[start : start + length])
            if name in _codes() and "new" not in words[max(start - 1, 0) : start]:  # New Mexico
                return name
    return ""


def is_abroad(country: str, currency: str) -> bool:
    """Wherever the shop's currency is used may be its home."""
    return currency not in get_territory_currencies(_codes()[country])


@lru_cache(maxsize=1)
def _codes() -> dict[str, str]:
    territories = Locale("en").territories.items()
    return {
        " ".join(tokens(name)): code
        for code, name in territories
        if code.isalpha() and code not in _AMBIGUOUS
    }
