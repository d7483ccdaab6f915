"""Takes personal details out of customers' text."""

import re
from collections.abc import Callable

from tools.text import EMAIL, without_email

_CARD = re.compile(
    r"(?<![0-9])(?:[2-6][0-9]{3}(?:[ .-]{1,3}[0-9]{4}){3}|3[0-9]{3}[ .-][0-9]{6}[ .-][0-9]{4,5}"
    r"|[2-6][0-9]{15}(?:[0-9]{3})?|3[0-9]{13,14}|4[0-9]{12})(?![0-9])"
)
_PHONE = re.compile(r"(?<![\w$€£#-])\+?\(?\d(?:[ ().-]{0,2}\d){8,14}(?!\w)")
_NO_STREET_WORD = r"(?:i|s?he|we|you|they|it|can|to|is|for|and|or|on|of|off|in|an?|[gt]b|hard|inch)"
_STREET = re.compile(
    rf"\b\d{{1,5}}[a-z]?,? (?:(?!{_NO_STREET_WORD} )[\w'.]+ ){{1,3}}"
    r"(?:street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|terrace)\b\.?"
    r"|\b(?:calle|avenida|avda\.?|plaza|paseo) (?:[\w'.]+,? ){1,4}\d{1,4}\b",
    re.IGNORECASE,
)


def mask_cards(text: str) -> str:
    """Hide payment card numbers. The checksum keeps most long order numbers readable."""
    masked, searched_to = text, 0
    # Overlapping, since an order number just before a card looks like the card's first group.
    while found := _CARD.search(masked, searched_to):
        if _passes_luhn(found[0]):
            masked = f"{masked[: found.start()]}[card number]{masked[found.end() :]}"
        searched_to = found.start() + 1
    return masked


def has_email(text: str) -> bool:
    return EMAIL.search(text) is not None


def only_email(text: str) -> str:
    """The address in the text, if there is just one."""
    found = set(EMAIL.findall(text))
    return found.pop() if len(found) == 1 else ""


def without_contact_details(text: str) -> str:
    """For text that is kept or repeated: a model's history, a card, a list of questions."""
    return _STREET.sub("[address]", _PHONE.sub("[number]", without_email(text)))


def for_the_order_desk(text: str, is_sku: Callable[[str], bool], *, streets: bool) -> str:
    """A model that takes orders must read a new address, and a SKU that is all digits."""
    text = _PHONE.sub(lambda n: n[0] if is_sku(n[0]) else "[number]", without_email(text))
    return text if streets else _STREET.sub("[address]", text)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
