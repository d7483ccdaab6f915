"""What a text says that a product has or lacks, since allergies hang on it. English only."""

import re
from dataclasses import dataclass

from agent.grounding.words import stems

_LIST = re.compile(
    r"""\b(?:(?P<lacks>(?:has|have|contains?|with)\ no | without | free\ (?:of|from)
          | (?:not|\w+n't|never)\ (?:have|contain|include|made\ with)(?:\ any)?)
        | has | have | contains? | includes? | made\ with)
    \ (?P<items>(?:(?!\b(?:no|not|but|so|which|that|it|is|are|in|if|to|for|has|contains?|without
        |does|doesn|free|\w+-free)\b)[\w ,-])+)
    | \b(?P<free_of>\w+)-free\b""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Contents:
    has: frozenset[frozenset[str]] = frozenset()
    lacks: frozenset[frozenset[str]] = frozenset()

    def __or__(self, other: "Contents") -> "Contents":
        return Contents(self.has | other.has, self.lacks | other.lacks)

    def contradicts(self, known: "Contents") -> bool:
        """What `known` says both ways, as of two products, contradicts nothing."""
        return bool(self.has & (known.lacks - known.has) or self.lacks & (known.has - known.lacks))


def read_contents(text: str) -> Contents:
    has: set[frozenset[str]] = set()
    lacks: set[frozenset[str]] = set()
    for match in _LIST.finditer(text.lower()):
        items = re.split(r",| and | n?or ", match["items"] or match["free_of"])
        group = lacks if match["lacks"] or match["free_of"] else has
        group.update(frozenset(words) for item in items if (words := stems(item)))
    return Contents(frozenset(has), frozenset(lacks))
