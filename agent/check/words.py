"""English sentences as words, for telling whether one says no more than another.

Nothing here stops a sentence. One that does not match is merely left to the judge.
"""

import re
from collections.abc import Set
from functools import lru_cache

from agent.check.figures import NUMBER, read_number
from kb.search.words import stem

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
