"""Reads out of guidance.md, without a model, what its owner wants handed over."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from agent.routing.router import EXAMPLES
from agent.text.classifier import load_classifier, read_examples
from kb.embedding import Embedder
from kb.search.words import STOP
from kb.sentences import split_sentences
from tools.text import words

_LIST_ITEM = re.compile(r"\s*(?:[-*+•]\s|\d+[.)]\s|\|)\s*")
_HEADING = re.compile(r"\s*(#+)\s|\s*\*\*[^*]+\*\*:?\s*$")
_AFTER_A_GAP = re.compile(r"(?:\A|\n[ \t\r]*\n)(.+)")
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_BETWEEN_CLAUSES = re.compile(r",(?!\d)|[;:()|=→—–]|\s-+>?\s")
_BETWEEN_PHRASES = re.compile(r"[/&]|\b(?:and|or|y|o)\b")
_TO_SOMEONE = re.compile(
    r"(\w+) (?:to|for)(?: [A-Z]\w+)+|\|\s*[A-Z]\w+\s*\|$"
    r"|(?:\b(?:go|goes|it|them|those|these|straight|over|flick|pass) to|[-=]>|→) ?\w+\W*$"
)
# A long line that stops in the middle of a sentence was broken to fit a page.
_WRAPPED = re.compile(r"(?m)^(.{70,}[\w,]) *\r?\n *(?=[a-z].*(?:[.:]\s|.{70}))")
_HANDS_OVER_FROM = _A_NAME_FROM = 0.5
_ENDING_WORDS = 6
_EXAMPLE_WORDS = 3
# The words of an instruction that name no subject.
_FRAMING = STOP.union((EXAMPLES / "framing.words").read_text("utf-8").split())
_POINTS_BACK = {"these", "those", "they", "this", "that"}
_TOO_WIDE = {
    "order",
    "orders",
    "product",
    "products",
    "item",
    "items",
    "shop",
    "help",
    "find",
    "offer",
}


class Subject(NamedTuple):
    clause: str  # "wholesale and press"
    phrases: tuple[str, ...]  # "wholesale", "press"


class _GuidanceLine(NamedTuple):
    sentences: list[str]
    level: int  # of a heading; 0 for any other line
    introduces: bool  # a list
    leaves_a_list: bool
    is_prose: bool


class InstructionReader:
    def __init__(self, embedder: Embedder, cache_dir: Path, names: list[str]) -> None:
        """`names` are those of some subjects."""
        examples = read_examples(EXAMPLES / "instructions")
        frames = {label: sorted(set(map(_frame, texts))) for label, texts in examples.items()}
        self._by_words = load_classifier(embedder, examples, "other", cache_dir)
        self._by_frame = load_classifier(embedder, frames, "other", cache_dir)
        kinds = {"instruction": list(chain(*examples.values())), "name": names}
        self._by_kind = load_classifier(embedder, kinds, "instruction", cache_dir)

    def subjects(self, guidance: str) -> list[Subject]:
        found = (subject for said in self._handed_over(guidance) for subject in subjects_in(said))
        return list(dict.fromkeys(found))

    def _handed_over(self, guidance: str) -> Iterator[str]:
        """The sentences that say to hand over, and the lines that stand under one."""
        depth = 0  # of the heading that says so, while we are under it
        is_listed = False
        for line in _lines(_WRAPPED.sub(r"\1 ", f"{guidance}\n")):
            last = line.sentences[-1]
            if line.level and (not depth or line.level <= depth):
                is_listed = self._hands_over(last)
                depth = line.level * is_listed
            elif line.level:
                is_listed = True
                yield from line.sentences
            elif line.introduces:
                is_listed = self._hands_over(last) or (is_listed and bool(depth))
                yield from self._chosen(line.sentences[: None if last.endswith(".") else -1])
            else:
                # Prose is about a subject only under a heading, or if it says so itself.
                is_listed &= not (line.leaves_a_list or (line.is_prose and not depth))
                yield from self._chosen(line.sentences, is_listed=is_listed)

    def _chosen(self, sentences: list[str], *, is_listed: bool = False) -> Iterator[str]:
        goes_on = False  # "Human only: Recalls. Repairs."
        for at, sentence in enumerate(sentences):
            if self._hands_over(sentence):
                goes_on = True
                # "Never advise on doses. Get a person." names its subject beforehand.
                if words(sentence)[0] in _POINTS_BACK or _FRAMING.issuperset(words(sentence)):
                    yield from sentences[at - 1 : at]
                yield sentence
            elif is_listed and (at == 0 or _QUOTED.search(sentence)):
                goes_on = True
                yield sentence
            elif goes_on and self._by_kind.scores(sentence)["name"] > _A_NAME_FROM:
                yield sentence

    def _hands_over(self, sentence: str) -> bool:
        """By its clauses too, since the words of a long subject drown those around it."""
        clauses = _BETWEEN_CLAUSES.split(_QUOTED.sub("", sentence))
        ending = " ".join(sentence.split()[-_ENDING_WORDS:])
        clauses = list(filter(words, {sentence, ending, *clauses}))
        return any(self._score(clause) > _HANDS_OVER_FROM for clause in clauses)

    def _score(self, clause: str) -> float:
        both = (self._by_words.scores(clause), self._by_frame.scores(_frame(clause)))
        return sum(scores["hand_over"] for scores in both) / len(both)


def _frame(text: str) -> str:
    """As "x goes to x", so that what it is about does not sway how it is read."""
    return " ".join(word for word, _ in groupby(w if w in _FRAMING else "x" for w in words(text)))


def _lines(guidance: str) -> Iterator[_GuidanceLine]:
    lines = [line.strip() for line in guidance.splitlines() if words(line)]
    after_gaps = {found.strip() for found in _AFTER_A_GAP.findall(guidance)}
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        item, heading = _LIST_ITEM.match(line), _HEADING.match(line)
        said = line[item.end() :] if item else line.strip("#* ")
        is_plain = not (item or heading)
        # A title needs no markup: a few words on a line of their own, after a blank one.
        is_title = line in after_gaps and line[-1].isalnum() and not subjects_in(line)
        yield _GuidanceLine(
            sentences=list(filter(words, split_sentences(said))) or [line],
            level=len(heading[1] or "######") if heading else 0,
            introduces=is_plain and bool(is_title or line[-1] == ":" or _LIST_ITEM.match(after)),
            leaves_a_list=is_plain and bool(_LIST_ITEM.match(before)),
            is_prose=is_plain and line in after_gaps and line[-1] in ".!",
        )


def subjects_in(instruction: str) -> list[Subject]:
    found = []
    said = _TO_SOMEONE.sub(_without_the_name, _QUOTED.sub("", instruction))
    for clause in _BETWEEN_CLAUSES.split(said):
        if phrases := tuple(filter(None, map(_unframed, _BETWEEN_PHRASES.split(clause)))):
            found.append(Subject(_unframed(re.sub("[/&]", " or ", clause)), phrases))
    for quoted in filter(words, _QUOTED.findall(instruction)):
        example = f'"{quoted}"' if len(words(quoted)) >= _EXAMPLE_WORDS else quoted
        found.append(Subject(example, (example,)))
    return found


def _unframed(text: str) -> str:
    """From the first to the last of the words that name a subject."""
    said = words(text)
    own = [at for at, word in enumerate(said) if word not in _FRAMING]
    is_narrow = any(said[at] not in _TOO_WIDE for at in own)
    return " ".join(said[own[0] : own[-1] + 1]) if is_narrow else ""


def is_example(phrase: str) -> bool:
    """Whether it is a customer's message that the owner has quoted, and no subject's name."""
    return phrase.startswith('"')


def _without_the_name(found: re.Match[str]) -> str:
    """A colleague ends a table's row or follows "go to". "Shipping to Canada" is a subject."""
    is_a_name = (
        found[1].lower() in _FRAMING if found[1] else _unframed(found.string[: found.start()])
    )
    return "," if is_a_name else found[0]
