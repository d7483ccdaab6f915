"""Documents cut into the sections that are ranked, with their vectors."""

import hashlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kb.catalogue.prices import MONEY, price_of
from kb.catalogue.products import Listing
from kb.embedding import HalfVectors, Vectors
from kb.reading.documents import Document
from kb.reading.outline import OutlineLine, Section
from kb.reading.quotable import sentences, split
from kb.search.implied import implied_by
from kb.search.words import STOP, keywords, stem, terms, tokens

_LONGEST = 1200
_PRICE_LINE = 4
_NAMING = 4
_DESCRIBED = 3
"""The words, beside its name and price, from which a line of a list describes its product."""


@dataclass(frozen=True, eq=False)
class Chunk:
    """A section, or a run of paragraphs of a long one."""

    document: Document
    headings: tuple[str, ...]
    """From the document's title to its own."""
    product: str
    """The product whose description it is part of, or ""."""
    is_on_goods: bool
    """`product` is certainly one, and not just a page with a title of its own."""
    sentences: tuple[str, ...]
    paragraphs: tuple[int, ...]
    """For each sentence, the number of its paragraph."""
    rows: frozenset[str]
    """Those of its sentences that are a table's rows."""
    leads: tuple[str, ...] = ()
    """What introduces its lists, and so stands before each of their items."""

    @property
    def heading(self) -> str:
        """Its own, or "" where that is only the product's name."""
        return "" if self.is_on_goods and self.headings[-1] == self.product else self.headings[-1]

    @property
    def title(self) -> str:
        return " › ".join(dict.fromkeys((self.product or self.headings[0], self.headings[-1])))

    @property
    def wording(self) -> tuple[str, tuple[str, ...]]:
        """The same for its copies on other pages."""
        return self.heading, self.sentences

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        text = " ".join((*self.headings, *self.sentences))
        return tuple(set(map(sys.intern, (*keywords(text), *implied_by(text)))))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(map(stem, self.keywords))

    @cached_property
    def heading_terms(self) -> set[str]:
        return terms(self.heading)

    @cached_property
    def id(self) -> str:
        content = "\n".join((self.document.path, *self.headings, *self.sentences))
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:12]

    def meanings(self) -> list[str]:
        """What is embedded: the title, the whole, the heading, and each sentence under it."""
        lead = f"{self.heading.rstrip('?')}: " if 0 < len(self.heading) <= 80 else ""
        whole = lead + " ".join(self.sentences)
        return [self.title, whole, self.heading or whole, *(lead + each for each in self.sentences)]


@dataclass(frozen=True)
class Prepared:
    """The work on one document that other documents' changes leave valid."""

    document: Document
    chunks: tuple[Chunk, ...]
    vectors: HalfVectors
    """Those of each chunk's `meanings`, in order."""
    phrasings: tuple[str, ...]
    """Its `also_asked` and its title, if it is a taught FAQ."""
    phrasing_vectors: HalfVectors
    words: dict[str, HalfVectors | None]


def prepare(
    documents: Sequence[Document],
    embed: Callable[[Sequence[str]], Vectors | HalfVectors],
    *,
    word_vectors: bool = True,
) -> list[Prepared]:
    """Blocks. Everything is embedded in one go, so that progress has one total."""
    chunks = [tuple(_chunks(document)) for document in documents]
    meanings = [[text for chunk in own for text in chunk.meanings()] for own in chunks]
    phrasings = [_phrasings(document) for document in documents]
    words = [
        set(keywords(" ".join(asked))).union(*(chunk.keywords for chunk in own))
        for own, asked in zip(chunks, phrasings, strict=True)
    ]
    vocabulary = sorted(w for w in set().union(*words) if word_vectors and has_meaning(w))
    texts = [t for own, asked in zip(meanings, phrasings, strict=True) for t in (*own, *asked)]
    vectors = embed([*texts, *vocabulary]).astype(np.float16, copy=False)
    # Copies, so that a replaced document's vectors are freed with it.
    by_word = {word: vectors[at].copy() for at, word in enumerate(vocabulary, len(texts))}
    prepared, start = [], 0
    for at, document in enumerate(documents):
        middle = start + len(meanings[at])
        end = middle + len(phrasings[at])
        own, asked = vectors[start:middle].copy(), vectors[middle:end].copy()
        known = {word: by_word.get(word) for word in words[at]}
        prepared.append(Prepared(document, chunks[at], own, phrasings[at], asked, known))
        start = end
    return prepared


def has_meaning(word: str) -> bool:
    return word.isalpha() and 1 < len(word) < 25


def _phrasings(document: Document) -> tuple[str, ...]:
    asked = [text for text in document.settings.also_asked if text.strip()]
    said = (" ".join(tokens(text)) for text in (*asked, document.title) if asked)
    return tuple(dict.fromkeys(filter(None, said)))


def _chunks(document: Document) -> Iterator[Chunk]:
    names = {listing.name for listing in document.listings}
    goods = {listing.name for listing in document.listings if _is_goods(listing)}
    prices = {listing.name: listing for listing in document.listings if not listing.wording}
    for section in (part for each in document.sections for part in _by_product(each, goods)):
        time.sleep(0)  # lets the thread that is answering a customer have the interpreter
        headings = _headings(document, section, names)
        product = next((heading for heading in reversed(headings) if heading in names), "")
        said = (each for each in sentences(section) if not _is_listed(each[1], prices.get(product)))
        rows = frozenset(line.text for line in section.lines if line.kind == "row")
        leads = tuple(split(line.text)[-1] for line in section.lines if line.text.endswith(":"))
        for run in _runs(list(said)):
            paragraphs, texts = zip(*run, strict=True)
            yield Chunk(
                document,
                headings,
                product,
                product in goods,
                texts,
                paragraphs,
                rows.intersection(texts),
                leads,
            )


def _is_goods(listing: Listing) -> bool:
    """Without a price, it takes a title like a catalogue's: "Notes from the farm" is a page."""
    said = listing.name.split()
    naming = [word for word in said if not word.islower() and word.casefold() not in STOP]
    return not listing.presumed or len(naming) >= _NAMING or len(said) >= 2 * _NAMING


def _by_product(section: Section, goods: set[str]) -> Iterator[Section]:
    """In a list or table of products, each one's line is that product's page."""
    own: dict[str, list[OutlineLine]] = {}
    for line in section.lines if goods and goods.isdisjoint(section.headings) else ():
        own.setdefault(_described_in(line, goods), []).append(line)
    rest = own.pop("", [])
    if len(own) < 2:
        yield section
        return
    yield replace(section, lines=tuple(rest))
    yield from (Section((*section.headings, name), tuple(lines)) for name, lines in own.items())


def _described_in(line: OutlineLine, goods: set[str]) -> str:
    name = _opening_name(line.text, goods)
    said = " ".join(cell for _, cell in line.cells) or line.text
    about = [word for word in keywords(MONEY.sub("", said.removeprefix(name))) if word.isalpha()]
    return name if len(about) >= _DESCRIBED else ""


def _opening_name(text: str, names: set[str]) -> str:
    """The product with which a text that has a price begins, or ""."""
    starts = (text[:end] for end in range(80, 0, -1)) if MONEY.search(text) else ()
    return next((start for start in starts if start in names), "")


def _is_listed(text: str, listing: Listing | None) -> bool:
    """A bare price line is left to the catalogue, which knows today's price."""
    money = MONEY.search(text) if listing and len(text.split()) <= _PRICE_LINE else None
    variants = listing.variants if listing else ()
    return any(money and price_of(money, v.currency) == (v.price, v.currency) for v in variants)


def _runs(numbered: list[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    """Cut between paragraphs, and inside one only if it is very long."""
    run: list[tuple[int, str]] = []
    length = 0
    for paragraph, text in numbered:
        if run and length + len(text) > _LONGEST * (2 if paragraph == run[-1][0] else 1):
            yield run
            run, length = [], 0
        run.append((paragraph, text))
        length += len(text)
    if run:
        yield run


def _headings(document: Document, section: Section, names: set[str]) -> tuple[str, ...]:
    headings = tuple(_without_price(heading, names) for heading in section.headings)
    if headings and headings[0] in (document.title, *names):
        return headings
    return (document.title, *headings)


def _without_price(heading: str, names: set[str]) -> str:
    """What stands under "Oak Desk: £240" describes the Oak Desk."""
    return _opening_name(heading, names) or heading
