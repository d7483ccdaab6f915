"""What can be said of a sentence with no model call: stop it, show it, or ask the judge."""

import re
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import Path

from agent.check import references
from agent.check.durations import unknown_duration
from agent.check.evidence import Evidence, copied_rule, restated, reworded
from agent.check.prices import Prices, unknown_free
from agent.check.reading import NOT, content, plain, read_figures, spell_out, unmarked
from agent.text.classifier import load_classifier, read_examples
from agent.text.language import detect_language
from kb.embedding import Embedder
from kb.findings import Passage

EXAMPLES = Path(__file__).with_name("examples")
"""talk claims nothing. fact is harmless. news is of the customer's own request, and parcel of
its delivery. risk is about safety, ingredients, suitability, recalls or a promise."""

_LONGEST_SENTENCE = 1200
_SURE = 0.55
_SURE_IN_TRANSLATION = 0.7
"""The embedder knows English, so elsewhere the classifier has little but spelling to go by."""
_POSSIBLE = 0.3
_OPENER = re.compile(r"^([^\d,.!:]{1,24}?)(?:[,.!]| -) +(?=\S)")


class Checker:
    """What all drafts share."""

    def __init__(self, embedder: Embedder, cache_dir: Path) -> None:
        """Blocks: for some seconds the first time, and under one once `cache_dir` is warm."""
        classifier = load_classifier(embedder, read_examples(EXAMPLES), "risk", cache_dir)
        self.scores = lru_cache(maxsize=1024)(classifier.scores)
        talk = read_examples(EXAMPLES)["talk"]
        self.talk_words = unmarked(content(plain(". ".join(talk)).lower()))
        detect_language("This loads the language model.")


@dataclass(frozen=True)
class Verdict:
    problem: str = ""
    needs_judge: bool = False
    passages: tuple[Passage, ...] = ()


class Screen:
    """Give it one reply's sentences in order."""

    def __init__(self, checker: Checker, question: str, today: date) -> None:
        self.evidence = Evidence()
        self._checker = checker
        self._today = today
        self._question = plain(question[-_LONGEST_SENTENCE:]).strip()
        self._latest = self._question.rpartition("\n")[2]
        self._language = detect_language(self._latest)
        self._asked = spell_out(self._question, self._language).split("\n")
        self._said: list[str] = []

    def check(self, sentence: str) -> Verdict:
        if len(sentence) > _LONGEST_SENTENCE:
            return Verdict("too long to check")
        text = re.sub(r"(?m)^(?:\d{1,2}[.)]|[-•]) ", "", plain(sentence)).replace("\n", " ").strip()
        found = references.read_references(text)
        if problem := self._unknown_reference(found):
            return Verdict(problem)
        language = detect_language(text, self._language)
        spelled = spell_out(found.rest, language)
        scores = self._checker.scores(text)
        # With no order at hand, where a parcel is can only be made up.
        news = scores["news"] + (0 if self.evidence.records else scores["parcel"])
        if news >= (_SURE if language == "en" else _SURE_IN_TRANSLATION):
            return Verdict("claim about a refund or order")
        if re.search(r"\d", spelled) and (problem := self._prices(spelled, language).problem()):
            return Verdict(problem)
        if unknown_free(spelled, language, self.evidence, self._asked[-1]):
            return Verdict("price not in the passages")
        pages, asked = self.evidence.pages, "\n".join(self._asked)
        if unknown_duration(spelled, language, pages, asked, self._language, self._today):
            return Verdict("duration not in the passages")
        # Tracking numbers and items' codes read as phone numbers, which no wording is matched on.
        may_be_mixed_up = found.phones and self.evidence.records
        is_clear = language == "en" and news < _POSSIBLE and not may_be_mixed_up
        passages = self._backing(spelled, scores) if is_clear else None
        self._said.append(spelled)
        return Verdict(needs_judge=passages is None, passages=tuple(passages or ()))

    def _unknown_reference(self, found: references.References) -> str:
        pages = self.evidence.pages
        for address in found.addresses:
            if not any(page.references.knows_address(address) for page in pages):
                return "link or address not in the passages"
        for phone in found.phones:
            if not any(page.references.knows_phone(phone) for page in pages):
                return "phone number not in the passages"
        if references.unknown_code(found.rest, "\n".join(p.text for p in pages), self._question):
            return "code not in the passages"
        return ""

    def _prices(self, sentence: str, language: str) -> Prices:
        asked = read_figures(self._asked[-1])
        said = read_figures("\n".join(self._said))
        if language != "en":
            return Prices(self.evidence, sentence, asked, said, set(), self.evidence.products, True)
        subject = self._subject(sentence)
        discussed = subject.union(*map(self.evidence.named, (*self._asked, *self._said)))
        if not self.evidence.named(f"{self._asked[-1]} {sentence}"):  # "How much for both?"
            discussed |= self.evidence.products
        # A bare "It costs $30" is no discount, unless the question brought up a sale.
        words = content(sentence) | content(self._asked[-1]) & self.evidence.words
        more = {word for word in words - content(" ".join(subject)) if word.isalpha()} - {"yes"}
        calculates = bool(more) or len(subject) > 1
        return Prices(self.evidence, sentence, asked, said, subject, discussed, calculates)

    def _subject(self, sentence: str) -> set[str]:
        """The products last named, or else the best passage's."""
        named = map(self.evidence.named, (sentence, *self._said[::-1], *self._asked[::-1]))
        return next(filter(None, named), {page.name for page in self.evidence.pages[:1]})

    def _backing(self, sentence: str, scores: dict[str, float]) -> list[Passage] | None:
        """The passages that plainly say the same. Empty if it claims nothing, None if unsure."""
        asked = content(self._asked[-1])
        subject = self._subject(sentence)
        claim = self._without_opener(sentence, asked - content(" ".join(subject)))
        if claim == sentence:  # "return" names the returns policy, but is also what was asked
            claim = self._without_opener(sentence, asked)
        passages = restated(self.evidence, claim, subject)
        if not passages and scores["risk"] < _POSSIBLE:
            passages = copied_rule(self.evidence, claim)
            passages = passages or reworded(self.evidence, claim, subject, asked)
        if passages:
            return passages
        is_talk = scores["talk"] >= (_POSSIBLE if sentence.endswith("?") else _SURE)
        is_talk &= scores["talk"] > scores["risk"]
        return [] if is_talk and self._claims_nothing(sentence) else None

    def _without_opener(self, sentence: str, asked: frozenset[str]) -> str:
        """Without a "Hello!" or "Also,", or a yes or no that the rest of the sentence repeats."""
        if not (opener := _OPENER.match(sentence)):
            return sentence
        rest = sentence[opener.end() :]
        if opener[1] in ("yes", "no"):
            denied = not asked <= content(rest)
            repeats = asked and asked <= unmarked(content(rest)) and denied == (opener[1] == "no")
            return rest if repeats else sentence
        is_talk = self._checker.scores(opener[1])["talk"] >= _SURE
        return rest if is_talk and self._claims_nothing(opener[1]) else sentence

    def _claims_nothing(self, sentence: str) -> bool:
        """For what sounds like small talk: it must not bring in a thing or a figure of its own."""
        new = unmarked(content(sentence)) - self._checker.talk_words
        if sentence.endswith("?"):
            return new <= unmarked(self.evidence.words.union(*map(content, self._asked)))
        # After "Can my baby have it?", neither "No worries!" nor "I see no warning" is small talk.
        denies = NOT in content(sentence)
        if (denies or not self._said) and self._checker.scores(self._latest)["risk"] >= _SURE:
            return False
        # "I don't see Klarna listed" is true only if no passage has it.
        denied = unmarked(content(sentence)) & content(self._asked[-1]) if denies else set()
        return new <= denied and not (denied and denied & unmarked(self.evidence.words))
