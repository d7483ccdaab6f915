"""Finding order numbers in what a customer wrote."""

import re
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field

from tools.orders.model import Order
from tools.text import plain, without_other_numbers

MAX_MENTIONS = 6  # in one message, since each may cost a call to the store

_NAMES = r"orders?|pedidos?|orden(?:es)?|number|n[uú]mero|num|nr|no|ref|reference|id|invoice"
_TOKEN = re.compile(r"(#\s?)?([^\W_]+(?:[-_/][^\W_]+)*)")
_GLUED_CUE = re.compile(r"\b(order|pedido)[-_]?(?=\d)", re.IGNORECASE)
_CUE = re.compile(rf"\b(?:{_NAMES})\b(?:\W|\b(?:is|was|es|era)\b)*$", re.IGNORECASE)
_LIST = re.compile(r"\s*,?\s*(?:and|or|y|o|&|,)\s*", re.IGNORECASE)
_NOT_AN_ORDER = re.compile(
    r"\b(?:zip|zipcode|post\s?code|postal|code|c[oó]digo|cp|phone|tel|tracking|suite|apt|sku"
    r"|ending(?: in)?)\b(?:\W|\b(?:is|es|number)\b)*$",
    re.IGNORECASE,
)
_WORD_BEFORE = re.compile(r"(?<![^\W_])([A-Za-z]{1,8})[ .#-]{1,3}$")
_ORDINARY = re.compile(
    rf"{_NAMES}|a|an|and|or|the|my|is|its|it|s|was|for|of|on|to|in|at|about|refund|return|cancel"
    r"|el|la|mi|es|de|del|y|o|para|pls|plz|thx|btw",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Located:
    numbers: tuple[str, ...] = ()  # of orders that exist, as the shop writes them
    unknown: tuple[str, ...] = ()  # meant as order numbers, but there are no such orders
    # They were written as order numbers, and not as bare figures.
    certain: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class _OrderMention:
    spellings: tuple[str, ...]  # to try in turn
    shown: str
    certain: bool  # it is meant as an order number, whether or not the order exists


async def locate(
    text: str, find: Callable[[str], Awaitable[Order | None]], *, expecting: bool
) -> Located:
    mentions = list(dict.fromkeys(_mentions(text, expecting)))
    # Beside a clear order number, a bare one is a postcode or the like.
    mentions = [mention for mention in mentions if mention.certain] or mentions
    numbers, unknown = [], []
    for mention in mentions[:MAX_MENTIONS]:
        for spelling in mention.spellings:
            if order := await find(spelling):
                numbers.append(order.number)
                break
        else:
            if _digits(mention.shown) and (mention.certain or (expecting and len(mentions) == 1)):
                unknown.append(mention.shown)
    certain = any(mention.certain for mention in mentions)
    return Located(tuple(dict.fromkeys(numbers)), tuple(dict.fromkeys(unknown)), certain)


def _mentions(text: str, expecting: bool) -> Iterator[_OrderMention]:
    text = _GLUED_CUE.sub(r"\1 ", without_other_numbers(text))
    alone = expecting and len(_TOKEN.findall(text)) == 1
    list_end = None
    for found in _TOKEN.finditer(text):
        token, before = found[2], text[max(0, found.start() - 40) : found.start()]
        if (token.isalpha() and not token.isupper()) or _NOT_AN_ORDER.search(before):
            continue
        listed = list_end is not None and _LIST.fullmatch(text, list_end, found.start())
        cued = bool(found[1] or _CUE.search(before))
        ends = not re.match(r"\s*\w", text[found.end() : found.end() + 5])
        if _digits(token) >= 3 or (_digits(token) and (found[1] or alone or (cued and ends))):
            mention = _read(token, before, cued or alone or bool(listed))
            list_end = found.end() if mention.certain else None
            yield mention
        elif len(token) >= 6 and (cued or alone or _digits(token)) and token.isupper():
            yield _OrderMention((token,), token, certain=False)


def _read(token: str, before: str, cued: bool) -> _OrderMention:
    word = _WORD_BEFORE.search(before)
    if token[0].isdigit() and word and not _ORDINARY.fullmatch(word[1]):
        prefix, whole = word[1], f"{word[1]} {token}"
        coded = prefix.isupper() or not re.search("[aeiouy]", plain(prefix))
        certain = cued or coded or bool(_CUE.search(before[: word.start()]))
        return _OrderMention((whole, token), whole if coded else token, certain)
    coded = bool(re.fullmatch(r"[A-Za-z]{1,5}[-_]?\d[\d_/-]*|\d+(?:-\d{3,}){2,}", token))
    return _OrderMention((token,), token, cued or coded)


def _digits(token: str) -> int:
    return sum(letter.isdigit() for letter in token)
