"""Text that people typed: made safe to show, made comparable, and rid of personal details."""

import re
import unicodedata
from collections.abc import Callable

# Control codes but for tabs and new lines, half characters, and overrides of the text's direction.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")

# `\w` lacks the accents and vowel signs that are written as characters of their own.
_LABEL = r"\w\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0e4e\u3099\u309a\-"
_MAILBOX = rf"{_LABEL}.+%'’"
_AT_DOMAIN = rf"@[{_LABEL}]+(?:\.[{_LABEL}]+)+"
# A match begins only where a run of these characters does, so time is linear at any length.
EMAIL = re.compile(rf"(?<![{_MAILBOX}])[{_MAILBOX}]+{_AT_DOMAIN}")
# These are legal in a mailbox too, but more often join it to an order number or a label.
_JOINED = rf"{_MAILBOX}!#$&*/=?^`{{|}}~@"
_EMAIL_AND_JOINED = re.compile(
    rf"""(?<![{_JOINED}])(?P<markup>[*`~]*+)(?:[{_JOINED}]+|"[^"\n]{{1,64}}"){_AT_DOMAIN}"""
)

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|enero|febrero|marzo|abril|mayo"
    r"|junio|julio|agosto|septiembre|octubre|noviembre|diciembre)"
)
_UNIT = (
    r"(?:dollars?|bucks|euros?|pounds?|pesos?|yen|d[oó]lares|usd|eur|gbp|cad|aud|jpy|mxn"
    r"|ml|oz|kg|mg|cm|mm|days?|d[ií]as|hours?|weeks?|units|pieces|pcs|times)\b"
)
# Numbers that are neither an order's nor a postcode.
_OTHER_NUMBERS = re.compile(
    rf"""
      (?:https?://|www\.)\S+
    | [$€£¥₹]\s?\d[\d.,]*
    | \b(?:usd|eur|gbp|cad|aud|jpy|mxn|paid|costs?|pagu[eé])\s\d[\d.,]*
    | (?<![\w\#.,-])\d[\d.,]{{0,15}}\s?(?:[%€$£]|{_UNIT})
    | (?<![\w\#.,-])\d{{1,9}}(?:[.,]\d{{3}}){{0,3}}[.,:]\d{{1,2}}(?![\w-]|[./]\d)
    | (?<![\w-])(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}})(?![\w-])
    | \b{_MONTH}\.?\s(?:\d\d?(?:st|nd|rd|th)?,?\s)?(?:del?\s)?(?:19|20)\d\d\b
    | \b(?:in|since|desde)\s20[0-4]\d\b
    | \+\d[\d ()-]{{7,18}}\d | \(?\b\d{{3}}\)?[ .-]\d{{3}}[ .-]\d{{4}}\b(?!-)
    """,
    re.IGNORECASE | re.VERBOSE,
)

_CARD = re.compile(
    r"(?<![0-9])(?:[2-6][0-9]{3}(?:[ .-]{1,3}[0-9]{4}){3}|3[0-9]{3}[ .-][0-9]{6}[ .-][0-9]{4,5}"
    r"|[2-6][0-9]{15}(?:[0-9]{3})?|3[0-9]{13}|3[47][0-9]{13}|4[0-9]{12})(?![0-9])"
)
_PHONE = re.compile(r"(?<![\w$€£#-])\+?\(?\d(?:[ ().-]{0,2}\d){8,14}(?!\w)")
_NO_STREET_WORD = r"(?:i|s?he|we|you|they|it|can|to|is|for|and|or|on|of|off|in|an?|[gt]b|hard|inch)"
_STREET = re.compile(
    rf"\b\d{{1,5}}[a-z]?,? (?:(?!{_NO_STREET_WORD} )[\w'.]+ ){{1,3}}"
    r"(?:street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|terrace)\b\.?"
    r"|\b(?:calle|avenida|avda\.?|plaza|paseo) (?:[\w'.]+,? ){1,4}\d{1,4}\b",
    re.IGNORECASE,
)


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def one_line(text: str) -> str:
    """So that no part of it can pass for a line that someone else wrote."""
    return " ".join(filter(None, map(printable, text.split())))


def label(name: str) -> str:
    """A name from code as people read it: "pause_subscription" gives "Pause subscription"."""
    return re.sub(r"[_-]+", " ", name).strip().capitalize()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def plain(text: str) -> str:
    """Lower case, without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    if letters.isascii():
        return letters
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"['’]", "", plain(text)))


def without_email(text: str, stand_in: str = "[e-mail]") -> str:
    """Hide each address, with anything joined to it that might be a part of it."""
    return _EMAIL_AND_JOINED.sub(lambda found: found["markup"] + stand_in, text)


def without_other_numbers(text: str) -> str:
    """Blank out addresses, links, prices, measures, dates and telephone numbers."""
    text = re.sub(r"[‐-―−]", "-", unicodedata.normalize("NFKC", text))
    return _OTHER_NUMBERS.sub(" ; ", EMAIL.sub(" ; ", text))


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


def without_contact_details(
    text: str, is_public: Callable[[re.Match[str]], bool] | None = None, *, streets: bool = False
) -> str:
    """For text that is kept or repeated: a model's history, a card, a list of questions.

    `is_public` spares what only looks like one, such as a "700c road wheel" or an ISBN.
    With `streets`, street addresses stay.
    """

    def mask(stand_in: str) -> Callable[[re.Match[str]], str]:
        return lambda found: found[0] if is_public and is_public(found) else stand_in

    text = _PHONE.sub(mask("[number]"), without_email(text))
    return text if streets else _STREET.sub(mask("[address]"), text)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
