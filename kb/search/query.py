"""A question as the terms that an answer has to account for."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from kb.search.english import ASKS, NEARLY, PHRASES, STOP, VAGUE
from kb.search.lexicon import Lexicon
from kb.search.words import term

_MOST_TERMS = 16
_VAGUE_WEIGHT = 0.2


@dataclass(frozen=True, slots=True)
class Need:
    term: str
    weight: float
    matches: dict[str, float]
    """The terms that meet it, each with how far."""
    is_kind: bool = False
    """It is a kind of fact, such as a duration, and not a subject."""

    @property
    def is_vague(self) -> bool:
        return self.weight <= _VAGUE_WEIGHT


def needs_of(tokens: list[str], lexicon: Lexicon, given: Collection[str] = ()) -> list[Need]:
    """`given` are terms that the product under discussion already accounts for."""
    text = " ".join(tokens)
    needs: dict[str, Need] = {}
    for pattern, word in PHRASES:
        text = pattern.sub(word, text)
    for pattern, kind in ASKS:
        text, asked = pattern.subn("", text)
        if asked:
            alike = {term(NEARLY[kind]): 0.9} if kind in NEARLY else {}
            needs[term(kind)] = Need(term(kind), 1.0, alike | {term(kind): 1.0}, is_kind=True)
    place = re.search(r"\b(?:ship|deliver)\w* (?:\w+ )?to (?:the |new |south )?(\w+)", text)
    for word in [word for word in text.split() if word not in STOP][-_MOST_TERMS:]:
        if word in VAGUE or term(word) in given:
            need = Need(term(word), _VAGUE_WEIGHT, {term(word): 1.0})
        else:
            weight = 0.5 if re.fullmatch(r"[\d.]{1,3}|.", word) else 1.0
            need = Need(term(word), weight, lexicon.related(word), term(word) == term("price"))
        if place and word == place[1]:
            # "We only deliver within the UK" answers for every place, and a similar place for none.
            need = Need(need.term, 1.0, {need.term: 1.0, term("destination"): 0.8})
        needs.setdefault(need.term, need)
    return list(needs.values())
