"""The return rules in the policy document, and the sentences to cite for them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from kb.catalogue.products import Choice
from kb.errors import KnowledgeError
from kb.reading.outline import Section, outline
from kb.reading.quotable import split
from kb.return_rules import Rules
from kb.search.words import occurs_in
from kb.sentences import clip
from tools.ledger.quote import Unchecked
from tools.text import plain

MAX_CONDITIONS = 5000  # characters; Slack refuses a card that is much over twice this
MAX_SENTENCE = 400

_ABOUT_RETURNS = re.compile(r"return|refund|devol|devuel|reembols")
_FINAL_SALE = re.compile(r"final.sale|non.?(?:returnable|refundable)|venta final")


class PolicyDocument(Protocol):
    @property
    def source(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def returns(self) -> Mapping[str, Any] | None: ...
    @property
    def problem(self) -> str | None: ...


class ShopKnowledge(Protocol):
    """The part of `kb.library.Library` that requests depend on."""

    def policy(self) -> PolicyDocument | None: ...
    def recall_for(self, item_name: str, sku: str = "") -> object | None: ...
    def tags_for(self, item_name: str, sku: str = "") -> tuple[str, ...]: ...
    def is_tag(self, term: str) -> bool: ...
    def choices_for(self, item_name: str, sku: str = "") -> list[Choice]: ...


@dataclass(frozen=True)
class Policy:
    rules: Rules
    source: str = ""
    sections: Sequence[Section] = ()
    unchecked: Unchecked | None = None
    problem: str = ""

    @cached_property
    def sentences(self) -> list[str]:
        pieces = (piece for section in self.sections for piece in _sentences(section))
        return [piece[:MAX_SENTENCE] for piece in pieces if not piece.endswith("?")]

    def conditions(self, cited: Collection[str]) -> tuple[tuple[str, ...], bool]:
        """Each section without the `cited` sentences, and whether some had to be left out.

        A condition can be worded in any way, so none is picked. Of a long document, such as terms
        of sale, the part from the section with the return window onwards comes first.
        """
        window = self.on_window()
        texts: list[str] = []
        start = None
        for section in self.sections:
            said = _sentences(section)
            if start is None and window and any(each.startswith(window) for each in said):
                start = len(texts)
            if rest := " ".join(each for each in said if each not in cited):
                texts.append(" — ".join([*section.headings[-1:], rest]))
        if sum(map(len, texts)) <= MAX_CONDITIONS:
            return tuple(texts), False
        ordered = "\n".join([*texts[start or 0 :], *texts[: start or 0]])
        return tuple(clip(ordered, MAX_CONDITIONS).splitlines()), True

    def on_window(self, product_rule: str = "", country: str = "") -> str:
        days = self.rules.terms(product_rule, country).window_days
        number = r"\d+" if days is None else days
        stated = re.compile(rf"\b{number}\W+(?:\w+ )?(?:d[ai][ya]|night|noche)s?\b")
        if days == self.rules.window_days:
            return _best(self.sentences, stated, _ABOUT_RETURNS)
        # Any other sentence on returns would give the general window.
        stating = [sentence for sentence in self.sentences if stated.search(plain(sentence))]
        if not product_rule:
            return _best(stating, _ABOUT_RETURNS)
        return max(stating, key=lambda each: occurs_in(product_rule, each), default="")

    def on_final_sale(self, terms: Sequence[str]) -> str:
        """A sentence on these entries of `final_sale`, or on final sales in general."""

        def names(sentence: str, entries: Iterable[str]) -> bool:
            return any(occurs_in(entry, sentence) for entry in entries)

        own = [sentence for sentence in self.sentences if names(sentence, terms)]
        general = [s for s in self.sentences if not names(s, self.rules.final_sale)]
        return _best(own or general, _FINAL_SALE) or next(iter(own), "")

    def on_cancelling(self) -> str:
        return _best(self.sentences, re.compile("cancel"))


def read_policy(document: PolicyDocument | None) -> Policy:
    """Rules that are missing or invalid give a policy that checks nothing, and says why."""
    if document is None:
        return Policy(Rules(), unchecked="no_policy")
    source, sections = document.source, outline(document.text)
    if document.problem:
        return Policy(Rules(), source, sections, "invalid_rules", document.problem)
    if not document.returns:
        return Policy(Rules(), source, sections, "no_rules")
    try:
        rules = Rules.read(document.returns)
    except KnowledgeError as error:
        return Policy(Rules(), source, sections, "invalid_rules", str(error))
    return Policy(rules, source, sections, "no_window" if rules.window_days is None else None)


def _best(sentences: Sequence[str], *patterns: re.Pattern[str]) -> str:
    """The first sentence that matches most, with earlier patterns counting for more."""

    def matches(sentence: str) -> list[bool]:
        return [bool(pattern.search(plain(sentence))) for pattern in patterns]

    best = max(sentences, key=matches, default="")
    return best if any(matches(best)) else ""


def _sentences(section: Section) -> list[str]:
    return [piece for line in section.lines for piece in split(line.text) if piece]
