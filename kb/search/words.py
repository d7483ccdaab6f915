"""Text as words, and words as the terms that the keyword index compares."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

_STOP_WORDS = """
    a an the this that these those it its itself they them their there here i im ive id me my mine
    we us our you your yours u ur he she him his her is are r am was were be been being do does did
    doing done have has had having can could will would shall should may might must cant cannot
    dont doesnt didnt isnt arent wont wouldnt not no yes and or but if so as than then of to in on
    at by for from with about into onto up out off per via what whats which who whom whose when
    where why how hows any some all each both either other another such very really just also too
    only even still ever much many more most ok okay well tell know let wondering wanted want like
    question ask anyone someone anything something one ones thing things stuff now get got while
    during because whether though already s t myself yourself before after
"""
FILLERS = frozenset({"hi", "hello", "hey", "oh", "please", "pls", "thanks", "thank", "btw", "lol"})
FILLERS |= {"exactly", "again", "actually"}
STOP = FILLERS.union(_STOP_WORDS.split())

_UNITS = (
    r"(?:fl\.? ?)?oz|ounces?|ml|cl|l|lit(?:re|er)s?|quarts?|qt|gallons?|pints?|"
    r"g|grams?|kg|lbs?|pounds?|mm|cm|m|inch(?:es)?|ft"
)
MEASURE = re.compile(rf"\b\d+(?:[.,]\d+)? ?-?(?:{_UNITS})\b", re.IGNORECASE)
# These begin with a set of characters, which is looked for several times faster than \b is.
_GLUED_UNIT = re.compile(rf"(\d(?<!\w\d)\d*)((?i:{_UNITS}))\b")
_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")
_CONTRACTION = re.compile(r"['’™®©\u0300-\u036f](?:(?<=['’])(?i:s|re|ve|ll|d|m)\b)?")
# Between two words, and not as in "SPF 50+" or "+44".
_PLUS = re.compile(r"\+(?:(?<= \+)(?= )|(?<=[^\W\d]\+)(?=[^\W\d]))")
_STEMMER = SnowballStemmer("english")
# For names. Stems would put bedding under a return rule for beds.
_SINGULAR_AND_PLURAL = (
    ("", "s"),
    ("y", "ies"),
    ("f", "ves"),
    ("fe", "ves"),
    *((end, f"{end}es") for end in ("s", "x", "z", "ch", "sh", "o")),
)


def words(text: str) -> list[str]:
    """Without accents and punctuation, in the writer's own case."""
    plain = _PLUS.sub("&", _CONTRACTION.sub("", text)).replace("&", " and ")
    if not plain.isascii():
        plain = _CONTRACTION.sub("", unicodedata.normalize("NFKD", plain))
    return _WORD.findall(_GLUED_UNIT.sub(r"\1 \2", plain))


def tokens(text: str) -> list[str]:
    return [word.casefold() for word in words(text)]


def keywords(text: str) -> list[str]:
    return [token for token in tokens(text) if token not in STOP]


@lru_cache(maxsize=100_000)
def stem(token: str) -> str:
    """The same for "colours" and "color"."""
    return str(_STEMMER.stem_word(re.sub(r"(?<=..[lvdm])our", "or", token)))


def terms(text: str) -> set[str]:
    return set(map(stem, keywords(text)))


def occurs_in(term: str, text: str) -> bool:
    """As whole words, in the singular or the plural: "gift cards" does in "Holiday Gift Card"."""
    return bool(_pattern(term).search(_spaced(text)))


def is_one_of(term: str, names: Iterable[str]) -> bool:
    return any(map(_pattern(term).fullmatch, map(_spaced, names)))


@lru_cache(maxsize=4096)
def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "


@lru_cache(maxsize=1024)
def _pattern(term: str) -> re.Pattern[str]:
    choices = (f"(?:{'|'.join(map(re.escape, _forms(word)))})" for word in tokens(term))
    return re.compile(f" {' '.join(choices)} ")


def _forms(word: str) -> set[str]:
    """With its plural, and its singular. "Lens" could be either."""
    forms = {word}
    for one, many in _SINGULAR_AND_PLURAL:
        for old, new in ((one, many), (many, one)):
            changed = word.removesuffix(old) + new
            # "Brass" is no plural of "bras".
            if word.endswith(old) and not (many == "s" and "ss" in (word[-2:], changed[-2:])):
                forms.add(changed)
    return forms - {""}
