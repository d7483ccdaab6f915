"""Quotes a section when sure of it, and never one that only resembles an answer."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from kb.answers.question import Question, budget_in, reaches
from kb.answers.reply import SAME_QUESTION, Reply, best_of, joined, opening_of, quote
from kb.answers.snapshot import Snapshot
from kb.catalogue.catalogue import MOST_CHOICES
from kb.catalogue.prices import MONEY
from kb.search.chunks import Chunk
from kb.search.index import Hit
from kb.search.words import terms, tokens

SURE, SURE_IF_READ = 0.8, 0.7
"""The chance of being right, without and with the reranker. See `bench.fit_search`."""
_NEGLIGIBLE, _LIKELY, _CERTAIN, _TIED, _CLOSE = -5.0, 1.4, 3.0, 0.5, 2.5
"""In log-odds."""
_MOST_QUOTES, _ROOM = 3, 1000
_INTRO, _ASKED_HEADING = 300, 0.5
_MOST_DOUBT = 1.0
"""The most that rivals weigh against a quote, where "no answer" weighs 1."""

_NEGATION = re.compile(
    r"\b(?:\w+ free|free \w+|un\w+ed|(?:not|no|non|without|avoid|\w+[sd]nt) \w+"
    r"|(?:allerg|intoleran).*)"
)
_SUITABILITY = re.compile(r"\b(?:safe|ok|okay|suitable|harmful|toxic|help|allergic|allergy)\b")
_ASKS_A_PRICE = re.compile(r"\bhow much (?:is|are|for|to|.*costs?)\b(?! in\b)")
_NO_SUM = terms("free charge rates cost fee")
_SALIENT, _COVERED = 0.25, 0.25


def search(snapshot: Snapshot, question: Question) -> list[Hit]:
    catalogue = snapshot.catalogue
    budget = budget_in(question.text, catalogue.currency)

    # One product's recall is no answer about another.
    elsewhere = {
        notice.document
        for notice in (*catalogue.recalls, *catalogue.promotions)
        if question.query.pointed and notice.products.isdisjoint(question.products)
    }

    def is_affordable(hit: Hit) -> bool:
        products = (
            catalogue.named([hit.chunk.product]) if budget.words and hit.features.other else []
        )
        return all(any(map(budget.allows, catalogue.offers(each))) for each in products)

    hits = snapshot.index.search(question.query)
    return [hit for hit in hits if hit.chunk.document not in elsewhere and is_affordable(hit)]


def without_copies(snapshot: Snapshot, hits: Sequence[Hit]) -> list[Hit]:
    """A theme repeats its policies on every page, and a copy is neither news nor a rival.

    What only some products say stays with each, since one of them would pass for a selection.
    """
    general = {hit.chunk.wording for hit in hits if not hit.chunk.is_on_goods}
    kept, seen = [], set()
    for hit in hits:
        wording = hit.chunk.wording
        if hit.features.other and wording in general:
            continue
        is_shared = not hit.chunk.is_on_goods or wording in snapshot.on_most_products
        if hit.features.own or not (is_shared and wording in seen):
            kept.append(hit)
        seen.add(wording)
    return kept


def from_sections(snapshot: Snapshot, question: Question, hits: Sequence[Hit]) -> Reply | None:
    hits = [hit for hit in hits if hit.odds > _NEGLIGIBLE and may_answer(snapshot, question, hit)]
    if not hits:
        return None
    best, chosen = hits[0], _likeliest(snapshot, question, hits)
    if _chance([hit for hit, _ in chosen], hits) < (SURE_IF_READ if best.lead else SURE):
        return None
    if best.features.other and question.points_back:
        return None
    if best.features.own and len(question.products) > 1:
        return _of_each_product(snapshot, question, hits)
    replies = [reply for _, reply in chosen]
    below = snapshot.index.first_under(best.chunk) if _is_an_intro(best) else None
    if below and all(hit.chunk is not below for hit, _ in chosen):
        replies.insert(1, quote(snapshot, below, opening_of(below)))
    return joined(replies, "\n")


def _is_an_intro(hit: Hit) -> bool:
    """Its heading is what was asked for, and its few words give no figure."""
    text = " ".join(hit.chunk.sentences)
    is_asked = hit.features.heading > _ASKED_HEADING
    return is_asked and len(text) <= _INTRO and not any(map(str.isdigit, text))


def _likeliest(
    snapshot: Snapshot, question: Question, hits: Sequence[Hit]
) -> list[tuple[Hit, Reply]]:
    """Of two rules that both fit, or two parts of one page, one may be half of the answer."""
    chosen: list[tuple[Hit, Reply]] = []
    for count, hit in enumerate(hits[:_MOST_QUOTES], 1):
        # Several products would pass for a selection.
        products = {each.chunk.product for each in hits[:count] if each.chunk.is_on_goods}
        if len(products) > 1 or (chosen and not _stands_beside(hit, hits[0])):
            break
        reply = _quoted(snapshot, question, hit)
        if chosen and len(reply.text) + sum(len(each.text) for _, each in chosen) > _ROOM:
            break
        chosen.append((hit, reply))
    return chosen


def _stands_beside(hit: Hit, best: Hit) -> bool:
    """A second quote must be likely right by itself, and all but certain unless it is a tie."""
    behind = best.odds - hit.odds
    return behind <= _CLOSE and hit.odds >= (_LIKELY if behind <= _TIED else _CERTAIN)


def _chance(chosen: Sequence[Hit], hits: Sequence[Hit]) -> float:
    """That one of them is right, rather than a rival or nothing."""
    best = chosen[0].features
    # Once the product is known, neither the rest of its page nor another's is a rival.
    rivals = (
        h for h in hits[len(chosen) :] if not (best.own and (h.features.own or h.features.other))
    )
    odds, doubt = (sum(math.exp(hit.odds) for hit in each) for each in (chosen, rivals))
    # A shop states a rule on several pages, and one that fits well is right however many do.
    return odds / (1 + odds + (doubt if best.other else min(doubt, _MOST_DOUBT)))


def _of_each_product(snapshot: Snapshot, question: Question, hits: Sequence[Hit]) -> Reply | None:
    """ "Which shampoo suits me?" gets the own words of every one, and never a selection."""
    if len(question.products) > MOST_CHOICES:
        return None
    firsts = (
        next((hit for hit in hits if hit.chunk.product in product.spellings), None)
        for product in question.products
    )
    sure = [hit for hit in firsts if hit and hit.odds > 0]
    complete = len(sure) == len(question.products)
    if question.unclear and not (complete and question.said.startswith("which")):
        return Reply(choices=question.unclear)
    if not sure:
        return None
    reply = joined([_quoted(snapshot, question, hit) for hit in sure], "\n")
    return reply if complete else replace(reply, notes=("unknown_rest",))


def _quoted(snapshot: Snapshot, question: Question, hit: Hit) -> Reply:
    same = hit.chunk.heading.endswith("?") and hit.cosines[1] > SAME_QUESTION
    as_asked = bool(same and not hit.features.lacking)
    chosen = best_of(hit, question.query.keywords)
    reply = quote(snapshot, hit.chunk, chosen, focus=question.focus, as_asked=as_asked)
    return replace(reply, taught=as_asked)


def avoids_something(question: Question) -> bool:
    return bool(_NEGATION.search(question.said))


def is_misleading(question: Question, hit: Hit) -> bool:
    """What is "nut free" is nearest in meaning to the one product that has nuts."""
    denials = _NEGATION.findall(question.said) if hit.features.other else []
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
