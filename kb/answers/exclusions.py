"""Sections that resemble an answer and must not be given as one."""

import re

from kb.answers.question import Question, budget_in, reaches
from kb.answers.snapshot import Snapshot
from kb.catalogue.prices import MONEY
from kb.search.chunks import Chunk
from kb.search.index import Hit
from kb.search.words import terms, tokens

_NEGATION = re.compile(
    r"\b(?:\w+ free|free \w+|un\w+ed|(?:not|no|non|without|avoid|\w+[sd]nt) \w+"
    r"|(?:allerg|intoleran).*)"
)
_SUITABILITY = re.compile(r"\b(?:safe|ok|okay|suitable|harmful|toxic|help|allergic|allergy)\b")
_ASKS_A_PRICE = re.compile(r"\bhow much (?:is|are|for|to|.*costs?)\b(?! in\b)")
_NO_SUM = terms("free charge rates cost fee")
_SALIENT, _COVERED = 0.25, 0.25


def avoids_something(question: Question) -> bool:
    return bool(_NEGATION.search(question.said))


def is_misleading(question: Question, hit: Hit) -> bool:
    """What is "nut free" is nearest in meaning to the one product that has nuts."""
    denials = _NEGATION.findall(question.said) if hit.signs.other else []
    return any(each not in " ".join(tokens(" ".join(hit.chunk.sentences))) for each in denials)


def may_answer(snapshot: Snapshot, question: Question, hit: Hit) -> bool:
    chunk, keywords = hit.chunk, question.query.keywords
    if question.country and not reaches(chunk, question.country):
        return False
    required = []
    # "Safe for dyed hair" is very like "safe for children", and no answer to it.
    if chunk.is_on_goods and (asked := terms(" ".join(_SUITABILITY.findall(question.said)))):
        required = [k for k in keywords if k.weight > _SALIENT and k.term not in asked]
    # "Can I return a pan?" is for the policy, however much a page says of pans.
    required += (k for k in keywords if chunk.is_on_goods and k.term in snapshot.policy_subjects)
    if is_misleading(question, hit) or any(k.share_in(chunk.terms) < _COVERED for k in required):
        return False
    if _ASKS_A_PRICE.search(question.said) and not _gives_a_price(snapshot, chunk):
        return False
    if taught := chunk.document.settings.also_asked:
        # It was judged with its phrasings. Only what its text adds to them can still count.
        added = chunk.terms - terms(" ".join((chunk.document.title, *taught)))
        return not question.query.pointed and any(each.term in added for each in keywords)
    return True


def _gives_a_price(snapshot: Snapshot, chunk: Chunk) -> bool:
    """A limit, as in "orders up to $300", is no price. Only a service is priced in words."""
    currency = snapshot.catalogue.currency
    unlimited = (text.replace(budget_in(text, currency).words, "") for text in chunk.sentences)
    in_words = (
        terms(" ".join((*chunk.headings, *chunk.sentences))) & _NO_SUM and not chunk.is_on_goods
    )
    return bool(in_words) or any(map(MONEY.search, unlimited))
