"""Whether a sentence answers a question, or is merely about the same thing."""

import re
from itertools import pairwise

from kb.answers.question import Question
from kb.answers.rules import POLICY_TOPICS, applies
from kb.answers.shelf import Shelf
from kb.search.english import STOP, VAGUE
from kb.search.index import Hit
from kb.search.quotes import around
from kb.search.words import term, tokens

_SHORT_QUESTION = 3
_MET, _UNMET = 0.8, 0.4
_REASON = re.compile(
    r"(?i)\b(?:why|because|so|since|due to|in order to|reason|(?:use|need|ask)\w* .{0,40}to \w+)\b"
)
_NO_IDEA = re.compile(r"(?i)^(?:(?:sorry|i|am|i['’]m)\W+)*(?:not sure|do ?n['’o]?t know|no idea)\b")
# "Is assembly required?" holds no compound.
_COMPOUND = re.compile(r"(\w+)[- ](?!required|needed|included|allowed|provided)(\w+ed)\b")
_RELATED, _UNPROMPTED, _CLOSE = 0.3, 0.45, 0.65


def is_an_answer(shelf: Shelf, question: Question, hit: Hit) -> bool:
    entry = shelf.entries[hit.row]
    if not (hit.answers or _paraphrases(shelf, question, hit)) or not around(
        shelf.entries, hit.row
    ):
        return False
    if question.said.startswith("why ") and not (
        hit.similarity >= _CLOSE or _REASON.search(f"{entry.headings[-1]} {entry.text}")
    ):
        return False
    if _NO_IDEA.search(entry.text) or not applies(shelf, question, hit.row):
        return False
    return _meets_enough(shelf, question, hit)


def _meets_enough(shelf: Shelf, question: Question, hit: Hit) -> bool:
    entry, needs = shelf.entries[hit.row], question.beyond("")
    met = {need.term: float(shelf.index.meets(need)[hit.row]) for need in needs}
    if hit.similarity < _RELATED and min(met.values(), default=1.0) < _UNMET:
        return False
    # A page of the shop's that shares a word with a question about one product says nothing of it.
    if question.named and not shelf.about[hit.row] and hit.similarity < _RELATED:
        return False
    # The price of something else is the worst of guesses.
    if term("price") in met and len(needs) <= _SHORT_QUESTION + 1:
        priced = entry.is_heading or met[term("price")] >= _MET
        return priced and min(met.values()) >= _UNMET
    # Near-synonyms alone are weak evidence: "not tested on animals" says nothing of pets.
    if hit.similarity < _UNPROMPTED and max(met.values(), default=1.0) < _MET:
        return False
    if len(needs) <= _SHORT_QUESTION and _is_another_sort(question, entry.text, met):
        return False
    # "Can I return a pan?" is for the policy, however much a page says of pans.
    missed = (topic for topic in POLICY_TOPICS if met.get(term(topic), 1.0) < _MET)
    if entry.product and any(map(shelf.is_shop_word, missed)):
        return False
    if entry.product and not question.products:
        return hit.similarity >= _UNPROMPTED
    if not entry.is_heading or entry.product:
        return True
    # A heading brings its whole section, so it has to be the very subject of the question.
    if entry.text.endswith("?"):
        return hit.coverage >= 0.7 or hit.similarity >= _CLOSE
    return hit.coverage >= 0.7 and hit.similarity >= _UNPROMPTED


def _paraphrases(shelf: Shelf, question: Question, hit: Hit) -> bool:
    """On the product's own page, a full sentence may answer a wordy question in other words."""
    entry = shelf.entries[hit.row]
    own_page = entry.product and shelf.about[hit.row] == question.products
    wordy = len(question.beyond("")) >= _SHORT_QUESTION or hit.similarity >= 0.48
    close = (
        hit.coverage >= 0.25
        and hit.similarity >= _RELATED
        and hit.coverage + 1.2 * (hit.similarity - 0.4) >= 0.33
    )
    full = len(entry.text) >= 60 or (hit.similarity >= _CLOSE and hit.coverage >= 0.45)
    return bool(own_page and full and wordy and close)


def _is_another_sort(question: Question, sentence: str, met: dict[str, float]) -> bool:
    """The question says "keratin-treated" where the sentence says "color-treated"."""
    # The rest of a compound means nothing without its first half.
    compounds = _COMPOUND.findall(question.text.casefold())
    halves = (head for sort, head in compounds if met.get(term(sort), 1.0) < _UNMET)
    if any(met.get(term(head), 0.0) >= _UNMET and head not in tokens(sentence) for head in halves):
        return True
    heads = {
        term(head)
        for sort, head in pairwise(question.said.split())
        if sort.isalpha() and met.get(term(sort), 1.0) < _UNMET and met.get(term(head), 0.0) == 1.0
    }
    # A long sentence puts many words side by side that form no compound.
    said = tokens(sentence if len(sentence) < 80 else " a ".join(re.findall(r"\w+-\w+", sentence)))
    sorts = [sort for sort, head in pairwise(["the", *said]) if term(head) in heads]
    return bool(sorts) and all(sort not in STOP | VAGUE and term(sort) not in met for sort in sorts)
