"""The check itself: what one answer's passages allow it to say."""

import re
from collections.abc import Sequence
from decimal import Decimal

from agent.grounding import references
from agent.grounding.claims import claims_an_outcome, tells_of_an_event
from agent.grounding.contents import Contents, read_contents
from agent.grounding.evidence import read_evidence
from agent.grounding.figures import Figure, read_figures, spell_out
from agent.grounding.markup import plain
from agent.grounding.prices import Prices
from agent.grounding.words import stems
from agent.sentences import split_sentences
from kb.findings import Passage

_LONGEST_SENTENCE = 1200
_SMALL_COUNT = 10
_MOST_SOURCES = 3
_NAME = re.compile(r"(?<=[\w,] )[A-Z][a-z]\w*")


class Grounding:
    """The customer's question is never a source of a price, percentage, duration, code or link."""

    def __init__(self, question: str, language: str) -> None:
        self.passages: list[Passage] = []
        self._latest: Sequence[Passage] = ()
        self._language = language
        self._question = plain(question[:_LONGEST_SENTENCE])
        self._asked = read_figures(spell_out(self._question, language))
        self._text = ""
        self._stems: list[frozenset[str]] = []
        self._figures: list[Figure] = []
        self._statements: list[tuple[str, list[Figure]]] = []
        self._addresses: set[str] = set()
        self._phones: set[str] = set()
        self._contents = Contents()
        self._prices = Prices()

    def add(
        self, passages: Sequence[Passage], focus: Sequence[str], products: Sequence[str] = ()
    ) -> None:
        """Note passages that the model is shown, and which products they may be about."""
        self._prices.subject = {spell_out(plain(name), "en") for name in focus}
        self._prices.products |= self._prices.subject
        self._prices.products.update(spell_out(plain(name), "en") for name in products)
        self._latest = passages or self._latest
        for passage in passages:
            evidence = read_evidence(passage.title, passage.text)
            self.passages.append(passage)
            self._text += f"\n{evidence.text}"
            self._stems.append(evidence.stems)
            self._contents |= evidence.contents
            self._addresses |= evidence.references.addresses
            self._phones |= evidence.references.phones
            for line, figures in evidence.lines:
                self._figures += figures
                self._statements += [(line, figures)] if figures else []
                self._prices.learn(evidence.title, line, figures)

    def problem(self, sentence: str) -> str:
        """Why the sentence may not be shown, or "". Give it an answer's sentences in order."""
        if len(sentence) > _LONGEST_SENTENCE:
            return "too long to check"
        text = re.sub(r"^\d{1,2}[.)] ", "", plain(sentence))
        found = references.read_references(text)
        if not all(references.knows_address(each, self._addresses) for each in found.addresses):
            return "link or address not in the passages"
        if not all(references.knows_phone(each, self._phones) for each in found.phones):
            return "phone number not in the passages"
        if references.unknown_code(found.rest, self._text, self._question):
            return "code not in the passages"
        restates = self._restates_a_passage(text)
        if claims_an_outcome(text.lower(), in_passages=restates) or (
            tells_of_an_event(text.lower()) and not self._shares_most_words(text)
        ):
            return "claim about a refund or order"
        if not text.endswith("?") and read_contents(text).contradicts(self._contents):
            return "contradicts the passages"
        spelled = spell_out(found.rest, self._language)
        figures = read_figures(spelled)
        unknown = next((f for f in figures if not self._allows(f, spelled, figures)), None)
        self._prices.follow(spelled)
        if unknown:
            return f"{unknown.kind} not in the passages"
        misplaced = next((f for f in figures if self._belongs_elsewhere(f, spelled, figures)), None)
        return f"{misplaced.kind} of something else" if misplaced else ""

    @property
    def needs_translating(self) -> bool:
        """Whether a right answer may have no word in common with its passages."""
        return self._language != "en" and bool(self.passages)

    def draws_on_passages(self, sentence: str) -> bool:
        """Whether it takes something from the passages, beyond naming what was asked about."""
        said = stems(sentence) - stems(" ".join(self._prices.products))
        shared = said & set().union(*self._stems)
        new = shared - stems(self._question)
        names = stems(" ".join(_NAME.findall(sentence))) if self._language == "en" else set()
        if names & said - shared - stems(self._question):
            return False
        in_context = len(shared) >= 2 or self.needs_translating
        backed_figure = in_context and any(stem[0].isdigit() for stem in new)
        return len(new) >= 2 or backed_figure or len(shared) > len(said) * 0.6

    def sources(self, answer: str) -> tuple[str, ...]:
        """For each sentence that adds to them, the document that shares most of its words."""
        chosen: list[int] = []
        for sentence in split_sentences(answer):
            left = stems(sentence).difference(*(self._stems[index] for index in chosen))
            while self.passages:
                weights = [_weight(left & known) for known in self._stems]
                best = weights.index(max(weights))
                if weights[best] < 2:
                    break
                chosen.append(best)
                left -= self._stems[best]
        # Without a word in common, the last search is the one that the model was content with.
        passages = [self.passages[index] for index in chosen] or self._latest[:1]
        return tuple(dict.fromkeys(passage.source for passage in passages))[:_MOST_SOURCES]

    def _restates_a_passage(self, sentence: str) -> bool:
        said = stems(sentence)
        # A word or two of any sentence about refunds are in any returns policy.
        return any(len(said & known) >= max(0.7 * len(said), 3) for known in self._stems)

    def _shares_most_words(self, sentence: str) -> bool:
        said = {stem for stem in stems(sentence) if stem.isalpha()}
        shared = said & set().union(*self._stems)
        return len(shared) >= 2 and len(shared) > len(said) / 2

    def _belongs_elsewhere(self, figure: Figure, sentence: str, figures: Sequence[Figure]) -> bool:
        """Whether the sentence has one statement's words and another's figure.

        "A refund takes 30 days to reach you" has the return window in the wrong place.
        """
        if figure.kind not in ("price", "percentage", "duration"):
            return False
        said = stems(sentence) - stems(" ".join(self._prices.products))
        said = {stem for stem in said if stem.isalpha()}
        stated = {each.value for each in figures if each.kind == figure.kind}
        own, rivals = [], [0]
        for line, known in self._statements:
            values = {each.value for each in known if each.kind == figure.kind}
            if figure.value in values:
                own.append(len(said & stems(line)))
            elif values and not values & stated:
                rivals.append(len(said & stems(line)))
        return bool(own) and max(rivals) >= max(own) + 3

    def _allows(self, figure: Figure, sentence: str, figures: Sequence[Figure]) -> bool:
        if figure.kind == "price":
            return self._prices.allows(figure, sentence, figures, self._asked)
        if figure.kind in ("percentage", "duration", "frequency"):
            return any(
                known.kind == figure.kind and abs(known.value - figure.value) < Decimal("0.01")
                for known in self._figures
            )
        if any(known.written == figure.value for known in self._figures):
            return True
        if figure.kind == "date":
            return False
        if figure.value <= _SMALL_COUNT and figure.value == int(figure.value):
            return True
        return any(a.kind == "number" and a.value == figure.value for a in self._asked)


def _weight(shared: set[str]) -> int:
    return sum(2 if stem[0].isdigit() else 1 for stem in shared)
