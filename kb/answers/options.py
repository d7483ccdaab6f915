"""Tells colours from sizes by their meaning, since a variant's label does not say which it is."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest

from kb.catalogue.products import distinct
from kb.embedding import Embedder, Vectors
from kb.search.words import keywords

_COLOURS = "color, red, blue, black, white, green, gray, brown, navy, beige, pink, yellow, silver"
_SIZES = "size, small, medium, large, xl, s, m, l, 8 oz, 250 g, 10, 42, 30 cm, long, double"
_PLAINLY = 0.2
_MOST_READ = 12


def asked_about(embedder: Embedder, said: str, labels: Sequence[str]) -> tuple[str, ...]:
    """Of labels such as "M / Red", the colours or the rest, if the question is after just one."""
    leanings = (_leaning(embedder, word) for word in keywords(said))
    wanted = {each > 0 for each in leanings if abs(each) > _PLAINLY}
    if len(wanted) != 1:
        return distinct(labels)
    columns = zip_longest(*(label.split(" / ") for label in labels), fillvalue="")
    fitting = [each for each in columns if _are_colours(embedder, distinct(each)) in wanted]
    return distinct(" / ".join(filter(None, parts)) for parts in zip(*fitting, strict=True))


def _are_colours(embedder: Embedder, values: Sequence[str]) -> bool:
    return sum(_leaning(embedder, value) for value in values[:_MOST_READ]) > 0


def _leaning(embedder: Embedder, text: str) -> float:
    """Above zero for a colour, and below for a size."""
    colours, sizes = (each @ embedder.embed_word(text) for each in _examples(embedder))
    return float(colours.max() - sizes.max())


@lru_cache(maxsize=1)
def _examples(embedder: Embedder) -> list[Vectors]:
    return [embedder.embed(each.split(", ")) for each in (_COLOURS, _SIZES)]
