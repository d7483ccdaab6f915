"""Text as words, and words as the terms that the keyword index compares."""

import re
import unicodedata
from functools import lru_cache

from py_rust_stemmers import SnowballStemmer

from kb.catalogue.prices import MONEY
from kb.search import english

_UNITS = (
    r"(?:fl\.? ?)?oz|ounces?|ml|cl|l|lit(?:re|er)s?|quarts?|qt|gallons?|pints?|"
    r"g|grams?|kg|lbs?|pounds?|mm|cm|m|inch(?:es)?|ft"
)
MEASURE = re.compile(rf"\b\d+(?:[.,]\d+)? ?-?(?:{_UNITS})\b", re.IGNORECASE)
_GLUED_UNIT = re.compile(rf"\b(\d+)({_UNITS})\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")
_CONTRACTION = re.compile(r"['’](?:s|re|ve|ll|d|m)\b|['’™®©\u0300-\u036f]", re.IGNORECASE)
_LIMIT = re.compile(r"(?i)\b(?:over|above|under|up to|spend) $")
_STEMMER = SnowballStemmer("english")


def words(text: str) -> list[str]:
    """Without accents and punctuation, in the writer's own case."""
    plain = unicodedata.normalize("NFKD", _CONTRACTION.sub("", text).replace("&", " and "))
    plain = re.sub(r"(?i)\be-mail", "email", _CONTRACTION.sub("", plain))
    plain = re.sub(r"(?i)\bfinal[ -]sale", "finalsale", plain)  # no sale at all
    # "14 days from delivery" says nothing of how long delivery takes.
    plain = re.sub(r"(?i)(?<=days )(from|of|after) delivery", r"\1 receipt", plain)
    for spellings, country in english.COUNTRIES.items():
        plain = spellings.sub(country, plain)
    return _WORD.findall(_GLUED_UNIT.sub(r"\1 \2", plain))


def tokens(text: str) -> list[str]:
    return [word.casefold() for word in words(text)]


@lru_cache(maxsize=100_000)
def stem(token: str) -> str:
    return str(_STEMMER.stem_word(re.sub(r"(?<=..[lvdm])our", "or", token)))


def term(token: str) -> str:
    """The same term for words that shoppers use interchangeably."""
    return _synonyms().get(stem(token), stem(token))


def terms(text: str) -> set[str]:
    said = [token for token in tokens(text) if token not in english.STOP]
    # What is said of unopened goods answers a question about opened ones.
    opposites = (token[2:] for token in said if token[:2] == "un" and token[-2:] == "ed")
    return {term(token) for token in (*said, *opposites)}


def facts_in(text: str) -> set[str]:
    """Terms for the kinds of fact that a sentence gives: "3 days" answers "how long"."""
    found = {term(kind) for kind, pattern in english.GIVES.items() if pattern.search(text)}
    if any(not _LIMIT.search(text[: money.start()][-12:]) for money in MONEY.finditer(text)):
        found.add(term("price"))
    if MEASURE.search(text):
        found.add(term("size"))
    return found


def heading_terms(heading: str) -> set[str]:
    """A heading gives no fact itself, but "How to use" announces directions."""
    return terms(heading) | facts_in(heading) & set(
        map(term, ("directions", "audience", "shipping"))
    )


@lru_cache(maxsize=1)
def _synonyms() -> dict[str, str]:
    groups = (group.split() for group in english.SYNONYMS)
    return {stem(word): stem(group[0]) for group in groups for word in group}
