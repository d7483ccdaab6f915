"""Reads how a customer changes a request that is not sent yet: its items, or its order."""

from agent.reading.consent import after_yes
from agent.reading.patterns import pattern

_ADDING = pattern(r"\b(?:also|too(?! \w)|as well|add|plus|tambi[eé]n|añade)\b|^\W*(?:and|y)\b")
_CLAUSE = r"(?:^|[,.;!-] |\b(?:actually|but|no|wait|sorry|pero|mejor) )"
_NARROWING = pattern(
    rf"{_CLAUSE}(?:only|just|s[oó]lo|solamente) "
    r"(?:the(?! wrong)|my|one|two|three|\d+|el|l[ao]s?|un[ao]?|dos)\b"
    r"|\b(?:only|instead)\W*$"
)
_REMOVING = pattern(
    rf"{_CLAUSE}(?:not(?= the| my)|without|except|remove|take off|leave out|sin|menos|quita"
    r"|i'll keep)\b"
    r"(?! the (?:right|same))"
)
_COUNT = pattern(
    r"(?:(?:no|actually|sorry|only|just|make it|s[oó]lo)\W+){0,3}"
    r"(\d{1,5}|one|two|three|four|five|un[oa]|dos|tres|cuatro|cinco)(?: of them| please)?\W*"
)
_CORRECTION = pattern(
    r"\b(?:meant|wrong (?:order|number)|actually|oops|sorry|instead|perd[oó]n|en realidad"
    r"|quer[ií]a decir)\b|^\W*no\b"
)
_KEEPING = pattern(r"\bkeep the (?!items?\b|order|products?\b)")
_CANCEL_IT = pattern(r"\bcancel(?P<it> it| the order| my order)?(?: that)?(?: please)?\W{0,3}$")


def adds_items(text: str) -> bool:
    return _ADDING.search(text) is not None


def narrows_items(text: str) -> bool:
    return _NARROWING.search(text) is not None


def items_removed(text: str) -> str:
    """What follows "not" in "no, not the mugs"; "" if nothing is taken off."""
    return text[found.end() :].strip() if (found := _REMOVING.search(text)) else ""


def changes_items(text: str) -> bool:
    """Whether it says outright that the list should change, rather than just naming an item."""
    return narrows_items(text) or bool(items_removed(text)) or adds_items(text)


def bare_count(text: str) -> str:
    return found[1] if (found := _COUNT.fullmatch(text)) else ""


def corrects(text: str) -> bool:
    return _CORRECTION.search(text) is not None


def keeps_an_item(text: str) -> bool:
    return _KEEPING.search(text) is not None


def agrees_to_cancel(text: str) -> bool:
    """To a cancellation, "yes, cancel that" is a yes rather than a way out."""
    if not (found := _CANCEL_IT.search(text)):
        return False
    before = text[: found.start()].removesuffix("and ")
    return after_yes(before) == "" if before else found["it"] is not None
