"""Which lines of an order a customer's words name."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tools import item_words as lexicon
from tools.item_mentions import Mention, Product, find_mentions, stem, tokens
from tools.refunds.model import Line
from tools.wording import EMAIL

_EVERYTHING = re.compile(
    r"\b(?:everything(?! (?:is|was)\b)|(?:whole|entire|full) (?:order|lot|thing|purchase)"
    r"|the (?:rest|lot)|(?<!at )(?:all|todos|todas)(?= (?:of|the|my|items|them|except|but|please"
    r"|back|three|four|five|los|las|menos|excepto|salvo|por|\d)\b| ?[,.!]|$)"
    r"|todo|el resto|lo demas|pedido (?:completo|entero))\b"
)
_EXCEPT = re.compile(
    r"\b(?:apart from|other than|not(?= (?:the|my)\b)|no(?= (?:el|la|los|las)\b))\b"
    r"|(?:(?<=\ball )|(?<=\beverything ))but\b",
    re.IGNORECASE,
)
_ORDER_NUMBER = re.compile(r"#\s?[\w-]+|\b(?:order|pedido)\s[\w-]*\d[\w-]*", re.IGNORECASE)


@dataclass(frozen=True)
class Match:
    """Both are empty when the words name nothing in the order.

    With candidates, `chosen` holds only the part of the message that was clear.
    """

    chosen: dict[str, int] = field(default_factory=dict)  # line id to quantity
    candidates: tuple[str, ...] = ()  # ids of lines that fit equally: ask which


def match_items(text: str, lines: Sequence[Line]) -> Match:
    """Read `text` against the lines that `Refunds.returnable` gave."""
    words = tokens(_EXCEPT.sub("except", _ORDER_NUMBER.sub(",", EMAIL.sub(",", text))))
    products = [Product.of(line) for line in lines]
    mentions = _meant(words, find_mentions(words, products))
    wanted: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    unclear: list[str] = []
    everything = False
    for mention, previous_end in zip(mentions, [0, *(m.end for m in mentions)], strict=False):
        lead, fitting = words[previous_end : mention.start], [p.line for p in mention.best()]
        keeping = _is_kept(words, mention)
        picked = _pick(mention, fitting, lead, words, keeping)
        if picked is None:
            unclear += [line.id for line in fitting]
        elif keeping:
            kept |= Counter(picked)
        elif set(lead) <= lexicon.AND | lexicon.DETERMINERS | lexicon.ANOTHER | {","}:
            # In a list, the same thing named again is one more of it.
            count = sum(picked.values()) + sum(wanted[line.id] for line in fitting)
            wanted |= Counter(_take(count, fitting) or picked)
        else:
            wanted |= Counter(picked)

    if not (wanted or unclear):
        everything = bool(kept and set(words) & lexicon.KEEPING) or bool(
            _EVERYTHING.search(" ".join(words))
        )
        if not everything and not mentions:
            return _without_names(words, lines)
    left = Counter({line.id: line.quantity for line in lines})
    chosen = (left - kept) if everything else wanted & left
    return Match(dict(chosen), tuple(dict.fromkeys(unclear)))


def _meant(words: list[str], mentions: list[Mention]) -> list[Mention]:
    """Drop stray words, such as the "hair" of "it dried my hair" beside a Hair Oil."""
    terse = sum(word not in lexicon.FILLER | lexicon.PAUSES for word in words) <= 2
    any_named = any(mention.names_a_product for mention in mentions)

    def meant(mention: Mention) -> bool:
        after = (words[mention.end : mention.end + 1] or ["."])[0]
        before = [word for word in words[: mention.start] if word not in lexicon.DETERMINERS][-1:]
        introduced = set(before) & (lexicon.AND | lexicon.RETURNING | lexicon.KEEPING)
        return (
            mention.names_a_product
            or after in ("one", "ones")
            or (after in lexicon.AND | lexicon.PAUSES and bool(introduced or not before))
            or (after in lexicon.AND and any(m.start - mention.end in (1, 2) for m in mentions))
            or (terse and not any_named)
        )

    return [mention for mention in mentions if meant(mention)]


def _phrase(lead: Sequence[str]) -> list[str]:
    """The last few words before a name, as far back as the clause goes."""
    breaks = lexicon.AND | lexicon.PAUSES | lexicon.KEEPING | lexicon.RETURNING
    start = max((n + 1 for n, word in enumerate(lead) if word in breaks), default=0)
    return list(lead[start:][-4:])


def _number(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) <= 2 else lexicon.NUMBERS.get(word)


def _quantity(phrase: Sequence[str], after: Sequence[str]) -> int | None:
    if len(after) == 2 and after[0] == "x":
        return _number(after[1])
    for n in reversed(range(len(phrase))):
        rest = phrase[n + 1 :]
        # "A refund for the masks" is not one mask.
        counted = (
            not rest or rest[0] in ("of", "de", "x") or (len(rest) == 1 and len(phrase[n]) > 2)
        )
        if counted and (number := _number(phrase[n])):
            return number
    return None


def _pick(
    mention: Mention, lines: list[Line], lead: Sequence[str], words: Sequence[str], keeping: bool
) -> dict[str, int] | None:
    """The units that one phrase means; None if it could mean several things."""
    phrase, after = _phrase(lead), words[mention.end : mention.end + 2]
    lines = _singled_out([*phrase, *after[:2]], lines) or lines
    quantity = _quantity(phrase, after)
    heads = {product.head for product in mention.fits}
    said = [*words[mention.start : mention.end], *after[:1]]
    plural = "ones" in said or any(
        word.endswith("s") and word not in heads and stem(word) in map(stem, heads) for word in said
    )
    if quantity is None and (plural or set(phrase) & lexicon.ALL):
        quantity = 2 if set(phrase) & lexicon.BOTH else sum(line.quantity for line in lines)
    if quantity is None and keeping and len(lines) == 1:
        quantity = lines[0].quantity  # in doubt, less goes back
    return _take(quantity or 1, lines)


def _take(quantity: int, lines: Sequence[Line]) -> dict[str, int] | None:
    available = sum(line.quantity for line in lines)
    if quantity > available or (quantity < available and len({line.name for line in lines}) > 1):
        return None
    taken: dict[str, int] = {}
    for line in lines:
        if count := min(quantity - sum(taken.values()), line.quantity):
            taken[line.id] = count
    return taken


def _singled_out(words: Sequence[str], lines: Sequence[Line]) -> list[Line]:
    """By price: "the cheaper one"."""
    prices = [line.price / line.quantity for line in lines]
    cheap, dear = set(words) & lexicon.CHEAP, set(words) & lexicon.DEAR
    if not (cheap or dear) or "too" in words:
        return []
    target = min(prices) if cheap or set(words) & {"less", "least", "menos"} else max(prices)
    return [line for line, price in zip(lines, prices, strict=True) if price == target]


def _is_kept(words: Sequence[str], mention: Mention) -> bool:
    after = words[mention.end : mention.end + 2]
    if len(after) == 2 and after[0] in ("is", "are", "was", "esta") and after[1] in lexicon.FINE:
        return True
    for at in reversed(range(mention.start)):
        negated = bool(set(words[max(at - 3, 0) : at]) & lexicon.NEGATIONS)
        if words[at] in lexicon.KEEPING:
            return not (negated and words[at] != "except")
        if words[at] in lexicon.RETURNING or words[at] in (".", ";", "!", "?", "\n"):
            return negated and words[at] in ("return", "returning", "devolver")
    return False


def _without_names(words: Sequence[str], lines: Sequence[Line]) -> Match:
    """Read "both", "just one" or "the second one", but only in a short answer."""
    skipped = (
        lexicon.FILLER | lexicon.PAUSES | lexicon.RETURNING | {"want", "quiero", "mas", "more"}
    )
    said = [word for word in words if word not in skipped]
    if not lines or (len(said) > 2 and not set(said) & lexicon.BOTH):
        return Match()
    places = [
        lexicon.ORDINALS.get(w) or len(lines)
        for w in said
        if w in {*lexicon.ORDINALS, *lexicon.LAST}
    ]
    if places and len(places) == len(said) and max(places) <= len(lines):
        return Match({lines[place - 1].id: lines[place - 1].quantity for place in places})
    if len(priced := _singled_out(words, lines)) == 1:
        return Match({priced[0].id: priced[0].quantity})
    if set(said) & lexicon.BOTH and len(lines) == 2:
        return Match({line.id: line.quantity for line in lines})
    quantity = 2 if set(said) & lexicon.BOTH else _number(said[0]) if len(said) == 1 else None
    if not said and "one" in words:
        quantity = 1
    if not quantity:
        return Match()
    taken = _take(quantity, lines)
    return Match(taken) if taken else Match(candidates=tuple(line.id for line in lines))
