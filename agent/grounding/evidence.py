"""A passage, read for what it can bear out."""

from dataclasses import dataclass
from functools import lru_cache

from agent.grounding.figures import Figure, read_figures, spell_out
from agent.grounding.markup import plain
from agent.grounding.references import References, read_references
from agent.grounding.words import stems
from agent.sentences import split_sentences


@dataclass(frozen=True)
class Evidence:
    text: str
    stems: frozenset[str]
    references: References
    title: str
    lines: tuple[tuple[str, list[Figure]], ...]
    """Each sentence as `spell_out` gives it, with its figures."""


@lru_cache(maxsize=512)
def read_evidence(title: str, body: str) -> Evidence:
    text = plain(f"{title}\n{body}")
    references = read_references(text)
    lines = split_sentences(spell_out(references.rest, "en"))
    return Evidence(
        text,
        frozenset(stems(text)),
        references,
        spell_out(plain(title), "en"),
        tuple((line, read_figures(line)) for line in lines),
    )
