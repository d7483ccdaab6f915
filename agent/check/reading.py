"""Reads a sentence for the check: without its markup, as figures, and as English words.

Nothing here stops a sentence.
"""

import re
import unicodedata
from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from babel.numbers import list_currencies
from text_to_num import alpha2digit

from kb.search.words import stem

_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3001-\u9fff\uac00-\ud7af]+")
"""Thai, Chinese, Japanese and Korean put no space around a link, a code or a figure."""

_CURRENCIES = {
    "$": r"(?:us|ca?|au?|nz|mx|r)?\$|usd|cad|aud|nzd|mxn|brl|d[oóô]ll?[aá]r\w*|bucks|pesos?|reais"
    r"|долл?ар\w*|δολ[αά]ρ\w*|دولار\w*|دلار|דולר|डॉलर|ドル|美元|달러",
    "€": r"€|eur|euros?|[еє]вро|ευρώ|يورو|یورو|ユーロ|欧元|유로",
    "£": r"£|gbp|quid",
    "¥": r"¥|jpy|cny|yen|yuan|円|元",
    "₹": r"₹|inr|rs\.?|rupees?",
    "kr": r"kr\.?|kron[oe]r|sek|nok|dkk",
    "zł": r"zł(?:ot\w+)?|pln",
    "cent": r"¢|cents?|centavos?|céntimos?",
    "": r"[¤₠-₿฿]|francs?|franken|kč|грн|грив\w+|руб(?:л\w+)?|원",
}
_CURRENCY = "|".join(_CURRENCIES.values())
_OTHER_CODES = "|".join(c for c in list_currencies() if not re.fullmatch(_CURRENCY, c.lower()))
_OTHER_CURRENCY = re.compile(rf"(?<=\d) ?(?:{_OTHER_CODES})\b|\b(?:{_OTHER_CODES}) ?(?=\d)")
_SPELLED_IN = {"en", "es", "fr", "de", "pt", "it", "nl"}
NUMBER = r"\d+(?:[.,]\d+| \d{3}(?!\d))*|(?<![\w.])\.\d\d"
_FIGURE = re.compile(
    rf"""(?P<limit>\b(?:under|below|less\ than|within(?:\ your)?|budget\ of|menos\ de)\ )?
    (?:(?<![a-z])(?P<before>{_CURRENCY})\ ?
      | (?P<priced>\b(?:costs?|price|priced\ at)(?::|\ is)?\ (?=[\d.,]+\W*$))
      | (?<!\S)(?P<percent_first>%))?
    (?P<low>{NUMBER}) (?:\ ?-\ ?(?P<high>{NUMBER}))?
    (?:[ -]*(?:(?P<percent>[%٪]|per\ ?cent|pro[zc]ent|por\ ci?ento|pour\ ?cent)
      | (?:us[ -])?(?P<after>{_CURRENCY})(?![a-z]|\d)))?
    (?P<budget>\ budget)?""",
    re.VERBOSE,
)

_TOKEN = re.compile(rf"{NUMBER}|[^\W\d_]+|[;()]|, (?:and|so)\b|\.(?!\S)")
_NEGATIONS = {"no", "not", "never", "without", "neither", "nor", "none", "nothing", "except"}
_NEGATION_ENDS = {";", "(", ")", ".", ", and", ", so", "but"}
_CLAUSE_END = re.compile(r";|,? (?:and|but|while) (?=(?:the|its?|we|you|is|costs?|comes)\b)")
_GLUE = "a an the it its they this our is are s and also then that which"
_PLAIN = """i we you your their them these those here there be been do does has have ll will re
    ve m can of to in on at for with from by as or so if just simply currently each per x about
    cost price priced dollar usd euro come size hold contain include item take use apply get
    offer available made product order bottle pack sell"""
GLUE = frozenset(map(stem, _GLUE.split()))
"""What may differ between a sentence and its word-for-word restatement."""
PLAIN = GLUE | frozenset(map(stem, _PLAIN.split()))
"""What may differ between two wordings of a plain fact."""
NOT = "¬"
PRONOUN = re.compile(r"\W*(?:it|its|they|this|these|is|costs?|comes)\b")
"""Starts a sentence or clause that has no subject of its own."""


def plain(text: str) -> str:
    """The text as it reads, so that neither emphasis nor look-alike signs hide a figure."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    text = _UNSPACED.sub(r" \g<0> ", text)
    return re.sub(r"[*`~\\]|(?<![^\W_])_+|_+(?![^\W_])", "", re.sub("[‐‑–—−]", "-", text))


@dataclass(frozen=True)
class Figure:
    kind: Literal["price", "percentage", "number"]
    value: float
    currency: str = ""
    """Empty if none was named, or a rare one."""
    is_limit: bool = False
    """As in "under $20"."""


def spell_out(text: str, language: str) -> str:
    """Lower case, with number words as digits."""
    text = _OTHER_CURRENCY.sub("¤", text) if re.search("[A-Z]{3}", text) else text
    text = text.lower().replace("٫", ".").replace("٬", ",")
    text = re.sub(r"(?<=[a-z])-(?=(?:minute|hour|day|night|week|month|year)\b)", " ", text)
    text = alpha2digit(text, language if language in _SPELLED_IN else "en", 0)
    return re.sub(
        r"(\d+) (dollars?|euros?|dólares) (?:and|con|y) (\d\d) cent\w*", r"\1.\3 \2", text
    )


def read_figures(text: str) -> list[Figure]:
    """The figures in a text that has been through `spell_out`. A range gives both its ends."""
    return [
        _figure(match, read_number(match[end]))
        for match in (_FIGURE.finditer(text) if re.search(r"\d", text) else ())
        for end in ("low", "high")
        if match[end]
    ]


def read_number(digits: str) -> float:
    """Either mark may be the decimal one; three digits after the last make it a thousands mark."""
    *groups, last = re.split("[., ]", digits[:20].rstrip("., "))
    whole = "".join(groups)
    if groups and (len(last) != 3 or whole == "0"):
        return float(f"{whole or 0}.{last}")
    return float(whole + last)


def _figure(match: re.Match[str], value: float) -> Figure:
    if sign := match["before"] or match["after"]:
        currency = next(key for key, names in _CURRENCIES.items() if re.fullmatch(names, sign))
        if currency == "cent":
            return Figure("price", value / 100)
        return Figure("price", value, currency, bool(match["limit"] or match["budget"]))
    if match["percent"] or match["percent_first"]:
        return Figure("percentage", value)
    return Figure("price" if match["priced"] else "number", value)


def read_words(text: str) -> list[str]:
    """The stems of a text that has been through `spell_out`, marked where they are negated.

    "It has no nuts" gives it, has, ¬, ¬nut.
    """
    words, mark = [], ""
    text = re.sub(r"\b(?:cannot|can't)", "can not", text).replace("n't", " not")
    for token in _TOKEN.findall(text):
        if token in _NEGATION_ENDS:
            mark = ""
        elif token in _NEGATIONS:
            mark = NOT
            words.append(NOT)
        else:
            word = f"{read_number(token):.2f}" if token[-1].isdecimal() else stem(token)
            words.append(word if word in PLAIN else mark + word)
    return words


@lru_cache(maxsize=4096)
def content(text: str) -> frozenset[str]:
    return frozenset(read_words(text)) - PLAIN


def unmarked(words: Set[str]) -> set[str]:
    return {word.removeprefix(NOT) for word in words} - {""}


def clauses(text: str) -> list[str]:
    return _CLAUSE_END.split(text)
