"""The nearest sections, as buttons for a customer to choose from."""

import math
from collections.abc import Sequence

from kb.answers.exclusions import is_misleading
from kb.answers.faqs import CERTAIN
from kb.answers.question import Question
from kb.findings import Offer
from kb.search.chunks import Chunk
from kb.search.index import Hit
from kb.search.taught import Match

# In log-odds, chosen with `python -m bench.answers`.
_WORTH_OFFERING, _BESIDE_IT = -4.3, -6.0
_MOST_OFFERS, _LONGEST_TITLE = 3, 75


def nearest(hits: Sequence[Hit], faq: Match | None) -> dict[Chunk, float]:
    """The sections with their odds, likeliest first, among them the likeliest FAQ's."""
    odds = {hit.chunk: hit.odds for hit in sorted(hits, key=lambda hit: hit.odds)}
    if faq:
        opening = faq.faq.chunks[0]
        odds[opening] = max(min(faq.odds, CERTAIN), odds.get(opening, -math.inf))
    return dict(sorted(odds.items(), key=lambda pair: -pair[1]))


def offers(question: Question, hits: Sequence[Hit], faq: Match | None) -> tuple[Offer, ...]:
    odds = nearest([hit for hit in hits if not is_misleading(question, hit)], faq)
    if not (odds and (question.query.keywords or question.products)):
        return ()
    least = _BESIDE_IT if max(odds.values()) >= _WORTH_OFFERING else math.inf
    # The page of a product that is named is always worth a look.
    page = [hit.chunk for hit in hits if hit.signs.own and question.named][:1]
    titles: dict[str, Offer] = {}
    near = [chunk for chunk in odds if odds[chunk] >= least]
    for chunk in (*near[: _MOST_OFFERS - 1], *page, *near):
        titles.setdefault(_label(chunk), Offer(chunk.id, _label(chunk)))
    return tuple(titles.values())[:_MOST_OFFERS]


def _label(chunk: Chunk) -> str:
    alone = not chunk.product and (chunk.heading.endswith("?") or len(chunk.title) > _LONGEST_TITLE)
    title = chunk.heading if alone else chunk.title
    return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1].rstrip()}…"
