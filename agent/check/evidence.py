"""The passages that a model was shown, and which of them say what an English sentence says.

Texts and names are those of `spell_out`. With no passages found, the sentence goes to the judge.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from agent.check.reading import (
    GLUE,
    NOT,
    PLAIN,
    PRONOUN,
    Figure,
    clauses,
    content,
    plain,
    read_figures,
    read_words,
    spell_out,
    unmarked,
)
from agent.check.references import References, read_references
from agent.text.language import detect_language
from kb.findings import Passage
from kb.sentences import split_sentences

_COUNTS = range(10)


@dataclass(frozen=True)
class Page:
    passage: Passage
    text: str
    language: str
    spelled: str
    """Its title and sentences, a line each."""
    name: str
    """What it is about: its title without the section's."""
    heading: frozenset[str]
    references: References
    statements: tuple[str, ...]
    figures: tuple[tuple[Figure, str], ...]
    """Each with the sentence that it is in."""
    words: frozenset[str]


class Evidence:
    """Texts and names are those of `spell_out`."""

    def __init__(self) -> None:
        self.pages: list[Page] = []
        self.products: set[str] = set()
        self.words: set[str] = set()
        self._named: dict[str, set[str]] = {}  # each sentence asks about all those before it

    def add(self, passages: Sequence[Passage], products: Sequence[str]) -> None:
        self.products.update(spell_out(plain(name), "en") for name in products)
        self._named.clear()
        known = {page.passage for page in self.pages}
        # A score differs with each question, and would make every page a new one.
        for passage in dict.fromkeys(replace(each, score=0.0) for each in passages):
            if passage not in known:
                self.pages.append(_read_page(passage))
                self.words |= self.pages[-1].words

    @property
    def records(self) -> list[Page]:
        """The customer's orders and requests, which come from no document."""
        return [page for page in self.pages if page.figures and not page.passage.source]

    def named(self, text: str) -> set[str]:
        """The products that the text names, in full or else by as many words as any other."""
        if text not in self._named:
            self._named[text] = self._find_named(text)
        return self._named[text].copy()

    def _find_named(self, text: str) -> set[str]:
        names = self.products or {page.name for page in self.pages}
        if in_full := {name for name in names if name and name in text}:
            # "Mug" is not named by "Travel Mug".
            return {n for n in in_full if text.count(n) > sum(n in o for o in in_full - {n})}
        said = unmarked(content(text))
        shared = {name: len(said & content(name)) for name in names}
        most = max(shared.values(), default=0)
        return {name for name, count in shared.items() if count == most > 0}

    def about(self, sentence: str, subject: set[str]) -> list[Page]:
        """The pages that may back it: what is said of one product holds for no other."""
        leans = PRONOUN.match(sentence) or (
            subject & self.products and "it" in read_words(sentence)
        )
        return [
            page
            for page in self.pages
            if not page.passage.source
            or {page.name} == subject
            or (self.products and page.name not in self.products and not leans)
        ]


@lru_cache(maxsize=512)
def _read_page(passage: Passage) -> Page:
    text = plain(f"{passage.title}\n{passage.text}")
    title = spell_out(plain(passage.title), "en")
    language = detect_language(passage.text) if passage.source else "en"
    body = spell_out(read_references(plain(passage.text)).rest, language)
    sentences = split_sentences(body)
    figures = tuple((f, line) for line in (title, *sentences) for f in read_figures(line))
    # An FAQ's question states nothing, and its "Yes." nothing alone.
    statements = tuple(line for line in sentences if " " in line and not line.endswith("?"))
    name = title.partition(" › ")[0]
    spelled, references = "\n".join([title, *sentences]), read_references(text)
    heading, words = content(title), content(text.lower())
    return Page(
        passage, text, language, spelled, name, heading, references, statements, figures, words
    )


def restated(evidence: Evidence, sentence: str, subject: set[str]) -> list[Passage]:
    """The passages whose whole sentences, word for word, make up this one."""
    # Under the heading "Do not", a sentence means its opposite.
    pages = [page for page in evidence.about(sentence, subject) if NOT not in page.heading]
    for name in dict.fromkeys(page.name for page in pages):
        own = (page for page in pages if page.name == name)
        lines = {_wording(line, name): page.passage for page in own for line in page.statements}
        left, used = _wording(sentence, name), []
        while line := max(filter(left.startswith, lines), key=len, default=""):
            left = left.removeprefix(line)
            used.append(lines[line])
        if used and not left:
            return used
    return []


def copied_rule(evidence: Evidence, sentence: str) -> list[Passage]:
    """In talk of an order, a policy's own sentence holds whichever item was named last."""
    if not evidence.records or PRONOUN.match(sentence):
        return []
    policies = (page for page in evidence.pages if page.name not in evidence.products)
    return [p.passage for p in policies if sentence in p.statements and NOT not in p.heading]


def reworded(
    evidence: Evidence, sentence: str, subject: set[str], asked: frozenset[str]
) -> list[Passage]:
    """For each clause, a passage that has all its words, and few more on the same point."""
    used, topic = [], frozenset[str]()
    for clause in clauses(sentence):
        subject = evidence.named(clause) or subject
        topic = topic if PRONOUN.match(clause) else content(clause)
        backing = (
            page.passage
            for page in evidence.about(sentence if topic else clause, subject)
            if _backs(
                page, clause, topic or asked, asked, is_product=page.name in evidence.products
            )
        )
        if not (passage := next(backing, None)):
            return []
        used.append(passage)
    return used


def _backs(
    page: Page, clause: str, topic: frozenset[str], asked: frozenset[str], *, is_product: bool
) -> bool:
    if not page.passage.source:
        return _record_backs(page, clause)
    said = content(clause)
    context = said | topic | (asked - _numbers(asked)) | content(page.name)
    for group in [list(page.statements)] if is_product else _by_subject(page.statements):
        # Of "Express shipping takes 2 days and costs $9", either half needs "express shipping".
        lead = set() if is_product else set(_ordered(group[0])[:2])
        parts = [content(part) for line in group for part in clauses(line)]
        covered = set().union(*(part for part in parts if _is_most_of(part, context)))
        backed = said & covered and said <= covered | lead | page.heading
        if backed and lead <= context and NOT not in page.heading:
            return True
    return False


def _record_backs(page: Page, clause: str) -> bool:
    """A sentence may pick from all of an order, as long as each figure stays with its item."""
    numbers = _numbers(content(clause))
    # Quantities and the list's own numbers are so few that one fits nearly any item.
    if any(float(number.removeprefix(NOT)) in _COUNTS for number in numbers):
        return False
    parts = [page.heading, *(content(p) for line in page.statements for p in clauses(line))]
    prices = {f"{figure.value:.2f}" for figure in read_figures(clause) if figure.kind == "price"}
    words = _ordered(clause)
    pairs = [pair for pair in pairwise(words) if any(set(pair) <= part for part in parts)]
    placed = {second for _, second in pairs} | {first for first, _ in pairs} - prices
    return bool(words) and set(words) <= set().union(*parts) and numbers <= placed


def _by_subject(statements: tuple[str, ...]) -> Iterator[list[str]]:
    """Each sentence, with those after it that start with "it"."""
    starts = [at for at, line in enumerate(statements) if not (at and PRONOUN.match(line))]
    for start, end in pairwise([*starts, len(statements)]):
        yield list(statements[start:end])


def _is_most_of(part: frozenset[str], said: frozenset[str]) -> bool:
    """Whether little is left out: "Shipping is free" is not "Shipping is free over $50"."""
    left_out = part - said
    return len(left_out) <= len(part) // 4 and not _numbers(left_out) and NOT not in left_out


def _numbers(words: frozenset[str]) -> set[str]:
    return {word for word in words if word[-1].isdecimal()}


def _ordered(text: str) -> list[str]:
    return [word for word in read_words(text) if word not in PLAIN]


@lru_cache(4096)
def _wording(text: str, name: str) -> str:
    """The words in order, without the product's name, since "it" may stand for that."""
    short_name = "".join(name.split()[-1:])  # "the kettle"
    text = re.sub(rf"^the {re.escape(short_name)}\b", "", text.replace(name, ""))
    return "".join(f"{word} " for word in read_words(text) if word not in GLUE)
