"""The passages that a model was shown, read for what they bear out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from agent.check.figures import Figure, read_figures, spell_out
from agent.check.markup import plain
from agent.check.references import References, read_references
from agent.check.words import PRONOUN, content, read_words, unmarked
from agent.text.language import detect_language
from kb.findings import Passage
from kb.sentences import split_sentences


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
