"""Replies from the FAQs that a shop has taught with `also_asked`."""

from collections.abc import Container, Sequence
from dataclasses import replace

from kb.answers.question import Question
from kb.answers.reply import SAME_QUESTION, Reply, quote
from kb.answers.snapshot import Snapshot
from kb.reading.documents import Document
from kb.search.index import Hit
from kb.search.taught import Match
from kb.search.words import tokens

_SURE = 0.4
"""In log-odds. In `python -m bench.faq` it is right as often as 0, and wrong less often."""
CERTAIN = 4.0
"""Log-odds at which an FAQ comes before the catalogue."""


def for_other_products(snapshot: Snapshot, question: Question) -> set[Document]:
    """The FAQs that are limited to products other than the question's."""
    asked = set(question.products)
    return {faq for faq, own in snapshot.faq_products.items() if not (asked and asked <= own)}


def match(snapshot: Snapshot, question: Question, barred: Container[Document] = ()) -> Match | None:
    said = " ".join(tokens(question.text))
    if all(faq.document in barred for faq in snapshot.taught.faqs):
        return None
    vector = snapshot.embedder.embed_query(said)
    keywords = snapshot.lexicon.keywords(said.split(), vector)
    return snapshot.taught.match(said, vector, keywords, barred)


def from_faq(
    snapshot: Snapshot, question: Question, found: Match | None, hits: Sequence[Hit]
) -> Reply | None:
    """Its opening, unless a later section of a long FAQ surely answers."""
    if not found or found.odds <= _SURE or found.other_case:
        return None
    if not found.verbatim and _is_for_other_goods(snapshot, question, found):
        return None
    own = (hit for hit in hits if hit.chunk in found.faq.chunks[1:] and hit.odds > 0)
    hit = next(own, None)
    chunk = hit.chunk if hit else found.faq.chunks[0]
    as_asked = found.verbatim or (found.features.nearest > SAME_QUESTION and not question.mentions)
    return replace(quote(snapshot, chunk, as_asked=as_asked), taught=True)


def _is_for_other_goods(snapshot: Snapshot, question: Question, found: Match) -> bool:
    """A harness is not engraved because a collar is."""
    mentions = snapshot.catalogue.names.in_question(found.faq.document.title)
    titled = {p for mention in mentions for p in mention.products if not p.presumed}
    return bool(question.query.pointed and titled and titled.isdisjoint(question.products))
