"""Cutting a message into the phrases that each name something in an order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tools import item_words as lexicon
from tools.refunds.model import Line
from tools.wording import plain

MAX_WORDS = 400  # of a message; items are named near its start


def tokens(text: str) -> list[str]:
    """Words, numbers and punctuation. `500ml` and `500 ml` read the same."""
    text = re.sub(r"['’]", "", plain(text))
    return re.findall(r"\d(?:st|nd|rd|th)\b|\d+(?:\.\d+)?|[^\W\d_]+|[,;.!?&+\n]", text)[:MAX_WORDS]


def stem(word: str) -> str:
    if len(word) < 4:
        return word
    return re.sub(
        r"(?:ies|y)$", "i", re.sub(r"(?<=[^si])s$", "", word).removesuffix("e")
    ).removesuffix("e")


@dataclass(frozen=True)
class Product:
    """A line's words."""

    line: Line
    name: tuple[str, ...]  # without the variant
    label: tuple[str, ...]
    head: str  # the noun that says what it is, as written

    @classmethod
    def of(cls, line: Line) -> "Product":
        def meaningful(text: str) -> list[str]:
            return [word for word in tokens(text) if word[0].isalnum()]

        name = meaningful(re.split(r"\(| [-–] |,|\s\d", line.name)[0]) or meaningful(line.name)
        linked = [n for n, word in enumerate(name) if n and word in ("de", "para", "for", "with")]
        head = name[linked[0] - 1 if linked else -1] if name else ""
        return cls(line, tuple(map(stem, name)), tuple(map(stem, meaningful(line.name))), head)


@dataclass
class Mention:
    """A run of words that fit the same lines."""

    start: int
    end: int
    fits: list[Product]
    said: list[str] = field(default_factory=list)  # in the labels' spelling

    @property
    def names_a_product(self) -> bool:
        """False for a lone "blue" or "hair", which may be about something else."""
        return any(
            stem(product.head) in self.said
            or 2 * sum(word in self.said for word in product.name) > len(product.name)
            for product in self.fits
        )

    def best(self) -> list[Product]:
        """The closest fits: "laptop" is the Laptop before it is the Laptop Stand."""

        def closeness(product: Product) -> tuple[bool, bool, bool]:
            whole_name = all(word in self.said for word in product.name)
            return whole_name, stem(product.head) in self.said, list(product.label) == self.said

        top = max(map(closeness, self.fits))
        return [product for product in self.fits if closeness(product) == top]


def find_mentions(words: Sequence[str], products: Sequence[Product]) -> list[Mention]:
    spellings = {a + b: (a, b) for p in products for a, b in pairwise(p.name) if a.isalpha()}
    vocabulary: dict[str, tuple[str, ...]] = {**spellings}
    vocabulary |= {word: (word,) for product in products for word in product.label}
    mentions: list[Mention] = []
    for at, word in enumerate(words):
        current = mentions[-1] if mentions else None
        adjoins = current is not None and current.end == at
        previous = words[at - 1] if at else "the"
        named = adjoins or previous in lexicon.DETERMINERS | lexicon.AND | set(lexicon.NUMBERS)
        read = _read(word, vocabulary, allow_typo=named or len(words) <= 4)
        if not read:
            continue
        if current and (fits := _continuing(current, words[current.end : at], read)):
            current.fits, current.end = fits, at + 1
            current.said += read
        elif word not in lexicon.FILLER and not _counts(words, at, products):
            fits = [product for product in products if set(read) <= set(product.label)]
            mentions.append(Mention(at, at + 1, fits, list(read)))
    return mentions


def _read(word: str, vocabulary: dict[str, tuple[str, ...]], allow_typo: bool) -> tuple[str, ...]:
    for spelling in (word, lexicon.SPANISH_OPTIONS.get(word, "")):
        if stem(spelling) in vocabulary:
            return vocabulary[stem(spelling)]
    if not allow_typo or len(word) < 4 or not word.isalpha() or word in lexicon.NEVER_A_TYPO:
        return ()
    near = process.extractOne(
        stem(word),
        [known for known in vocabulary if len(known) > 3 and known[0] == word[0]],
        scorer=OSA.distance,
        score_cutoff=1 if len(word) < 8 else 2,
    )
    return vocabulary[near[0]] if near else ()


def _continuing(mention: Mention, between: Sequence[str], read: Sequence[str]) -> list[Product]:
    """The lines that still fit if the next known word belongs to the same phrase."""
    said = [*mention.said, *read]
    fits = [p for p in mention.fits if all(p.label.count(w) >= said.count(w) for w in read)]
    if any(word in lexicon.AND for word in between) or read[0] in lexicon.AND:
        joined = f"{mention.said[-1]} {read[0]}"  # "Wash & Go"
        return [p for p in fits if joined in " ".join(p.label) and len(between) <= 1]
    if between and between[-1] in lexicon.DETERMINERS and len(mention.fits) == 1:
        return []
    return fits if len(between) <= 3 and not set(between) & lexicon.KEEPING else []


def _counts(words: Sequence[str], at: int, products: Sequence[Product]) -> bool:
    """Whether a number that is also in a label, as in "Size 2", here says how many."""
    if not words[at].isdigit() or words[at - 1 : at] in (["size"], ["the"], ["talla"]):
        return False
    following = stem(words[at + 1]) if at + 1 < len(words) else ""
    return following in ("x", "of", "de") or any(following in p.name for p in products)
