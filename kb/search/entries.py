"""Documents cut into the entries that the search compares, with their vectors."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kb.catalogue.prices import MONEY
from kb.embedding import HalfVectors, Vectors
from kb.reading.documents import Document
from kb.reading.outline import Section
from kb.reading.sentences import sentences
from kb.search.chat import essence
from kb.search.english import STOP
from kb.search.words import facts_in, heading_terms, terms, tokens


@dataclass(frozen=True, slots=True)
class Entry:
    """A sentence, or a heading that stands for the sentences under it."""

    document: Document
    headings: tuple[str, ...]
    text: str
    terms: tuple[str, ...]
    section: int
    paragraph: int
    """-1 for a heading."""
    product: str
    """The product whose description it is part of, or ""."""

    @property
    def is_heading(self) -> bool:
        return self.paragraph < 0

    @property
    def meaning(self) -> str:
        """What is embedded: under "Ingredients", a bare list is a list of ingredients."""
        heading = self.headings[-1]
        alone = self.is_heading or heading == self.product or len(heading) > 80
        return self.text if alone else f"{heading.rstrip('?')}: {self.text}"


@dataclass(frozen=True)
class Prepared:
    """The work on one document that other documents' changes leave valid."""

    document: Document
    entries: tuple[Entry, ...]
    vectors: HalfVectors
    phrasings: tuple[str, ...]
    phrasing_vectors: HalfVectors
    words: dict[str, HalfVectors | None]


def prepare(
    documents: Sequence[Document],
    embed: Callable[[Sequence[str]], Vectors | HalfVectors],
    *,
    word_vectors: bool = True,
) -> list[Prepared]:
    """Blocks. Everything is embedded in one go, so that progress has one total."""
    entries = [tuple(_entries(document)) for document in documents]
    phrasings = [_phrasings(document) for document in documents]
    words = [
        {token for text in (*(e.text for e in own), *asked) for token in tokens(text)} - STOP
        for own, asked in zip(entries, phrasings, strict=True)
    ]
    vocabulary = sorted(w for w in set().union(*words) if word_vectors and has_meaning(w))
    texts = [
        text
        for own, asked in zip(entries, phrasings, strict=True)
        for text in (*(entry.meaning for entry in own), *(" ".join(essence(a)) for a in asked))
    ]
    vectors = embed([*texts, *vocabulary]).astype(np.float16, copy=False)
    # Copies, so that a replaced document's vectors are freed with it.
    meanings = {word: vectors[at].copy() for at, word in enumerate(vocabulary, len(texts))}
    prepared, start = [], 0
    for document, own, asked, used in zip(documents, entries, phrasings, words, strict=True):
        middle, end = start + len(own), start + len(own) + len(asked)
        known = {word: meanings.get(word) for word in used}
        halves = vectors[start:middle].copy(), vectors[middle:end].copy()
        prepared.append(Prepared(document, own, halves[0], asked, halves[1], known))
        start = end
    return prepared


def has_meaning(word: str) -> bool:
    return word.isalpha() and 2 < len(word) < 25


def _phrasings(document: Document) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, document.settings.also_asked))))


def _entries(document: Document) -> Iterator[Entry]:
    names = {listing.name for listing in document.listings}
    for number, section in enumerate(document.sections):
        time.sleep(0)  # lets the thread that is answering a customer have the interpreter
        headings = _headings(document, section, names)
        product = next((heading for heading in reversed(headings) if heading in names), "")
        texts = sentences(section)
        if headings[-1] != product and (section.headings or number == 0):
            texts.insert(0, (-1, headings[-1]))
        for paragraph, text in texts:
            found = tuple(heading_terms(text) if paragraph < 0 else terms(text) | facts_in(text))
            yield Entry(document, headings, text, found, number, paragraph, product)


def _headings(document: Document, section: Section, names: set[str]) -> tuple[str, ...]:
    headings = tuple(_without_price(heading, names) for heading in section.headings)
    if headings and headings[0] in (document.title, *names):
        return headings
    return (document.title, *headings)


def _without_price(heading: str, names: set[str]) -> str:
    """What stands under "Oak Desk: £240" describes the Oak Desk."""
    starts = (heading[:end] for end in range(80, 0, -1)) if MONEY.search(heading) else ()
    return next((start for start in starts if start in names), heading)
