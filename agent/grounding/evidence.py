"""A passage, read for what it can bear out."""

import re
from dataclasses import dataclass
from functools import lru_cache

from agent.grounding.contents import Contents, read_contents
from agent.grounding.figures import Figure, read_figures, spell_out
from agent.grounding.markup import plain
from agent.grounding.references import References, read_references
from agent.grounding.words import stems
from agent.sentences import split_sentences

_ROUTINES = {
    "day": r"(?i)daily|nightly|(?:every|each) ?(?:day|night|morning)",
    "week": r"(?i)weekly|(?:every|each) week",
}


@dataclass(frozen=True)
class Evidence:
    text: str
    stems: frozenset[str]
    references: References
    contents: Contents
    title: str
    lines: tuple[tuple[str, list[Figure]], ...]
    """Each sentence as `spell_out` gives it, with its figures."""


@lru_cache(maxsize=512)
def read_evidence(title: str, body: str) -> Evidence:
    text = plain(f"{title}\n{body}")
    references = read_references(text)
    lines = split_sentences(spell_out(references.rest, "en"))
    lines += [f"1 times per {unit}" for unit, said in _ROUTINES.items() if re.search(said, body)]
    return Evidence(
        text,
        frozenset(stems(text)),
        references,
        read_contents(text),
        spell_out(plain(title), "en"),
        tuple((line, read_figures(line)) for line in lines),
    )
