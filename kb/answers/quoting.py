"""Replies that quote a document."""

import re
from collections.abc import Sequence

from kb.answers.judging import is_an_answer
from kb.answers.product_facts import at_todays_prices
from kb.answers.question import Question
from kb.answers.ranking import reranked
from kb.answers.reply import Reply
from kb.answers.rules import holds_for_the_product, most_specific
from kb.answers.shelf import Shelf
from kb.catalogue import facts
from kb.catalogue.products import Product
from kb.embedding import Vectors
from kb.search.english import GIVES
from kb.search.index import Hit
from kb.search.quotes import adjoins, around, wording
from kb.search.words import terms, tokens

_SAME_QUESTION = 0.8
_EQUALLY_GOOD = 0.06
_SUITS = re.compile(r"^(?!how\b).*\b(?:can i use|good|suitable|suits?|work|ok|okay|right)\b")


def search(shelf: Shelf, question: Question, bias: Vectors | None = None) -> list[Hit]:
    if bias is None:
        products = question.products
        scoped = products or (question.points_back and len(shelf.catalogue.products) > 1)
        bias = shelf.scope(products) if scoped else shelf.everything
    hits = shelf.index.search(_vector(shelf, question), question.needs, bias)
    return reranked(shelf, question, hits)


def from_hits(shelf: Shelf, question: Question, hits: Sequence[Hit]) -> Reply | None:
    hits = [hit for hit in hits if not _is_for_lessons(shelf, question, hit)]
    hits = most_specific(shelf, question, hits)
    close = (
        hit
        for hit in hits[:3]
        if hit.score >= hits[0].score - 2 * _EQUALLY_GOOD
        or (hit.coverage > 0.95 and adjoins(shelf.entries, hits[0].row, hit.row))
    )
    best = next((hit for hit in close if is_an_answer(shelf, question, hit)), None)
    if best is None:
        return None
    if question.asks(_SUITS) and _is_advice(shelf, best):
        # Whether it suits is answered by what it is for, rather than by a tip on using it.
        claims = (h for h in hits if h.coverage >= best.coverage - 0.2 and not _is_advice(shelf, h))
        own = (hit for hit in claims if shelf.about[hit.row] == shelf.about[best.row])
        best = next((hit for hit in own if is_an_answer(shelf, question, hit)), best)
    about = shelf.about[best.row]
    if about and question.unclear:
        return Reply(choices=question.unclear)
    if about and not question.products and len(rivals := _rivals(shelf, best, hits)) > 1:
        return Reply(choices=rivals) if best.coverage > 0.84 else None
    if about and len(question.products) > 1:
        return _each_product(shelf, question)
    return _quote(shelf, question, best)


def _is_for_lessons(shelf: Shelf, question: Question, hit: Hit) -> bool:
    """A taught FAQ was judged with its phrasings. Only its text may still answer, on its case."""
    entry = shelf.entries[hit.row]
    faq = shelf.taught.faqs.get(entry.document.path)
    if not faq or entry.product or len(entry.headings) > 1:
        return False
    swapped = shelf.taught.is_swapped(faq, question.needs)
    if swapped or not holds_for_the_product(shelf, question, faq):
        return True
    own = () if entry.is_heading else entry.terms
    return not any(t in own for need in question.beyond("") for t in need.matches)


def _is_advice(shelf: Shelf, hit: Hit) -> bool:
    entry = shelf.entries[hit.row]
    return bool(GIVES["directions"].search(entry.headings[-1]))


def _vector(shelf: Shelf, question: Question) -> Vectors:
    # A product's name would outweigh what is asked about it, and a typo would blur it.
    as_typed = question.said.split() == tokens(question.text)
    return shelf.embedder.embed_query(question.text if as_typed else f"{question.said}?")


def _rivals(shelf: Shelf, best: Hit, hits: Sequence[Hit]) -> tuple[Product, ...]:
    close = (h for h in hits if h.answers and h.coverage >= best.coverage - _EQUALLY_GOOD)
    owners = (shelf.about[hit.row][0] for hit in close if shelf.entries[hit.row].product)
    return tuple(product for product in dict.fromkeys(owners) if not product.presumed)


def _each_product(shelf: Shelf, question: Question) -> Reply | None:
    found = (search(shelf, question, shelf.scope([p], alone=True)) for p in question.products)
    replies = [
        _quote(shelf, question, hits[0])
        for hits in found
        if hits and is_an_answer(shelf, question, hits[0])
    ]
    return joined(replies, "\n") if replies else None


def _quote(shelf: Shelf, question: Question, hit: Hit) -> Reply:
    entry = shelf.entries[hit.row]
    rows = around(shelf.entries, hit.row) or [hit.row]
    is_faq = entry.headings[-1].endswith("?")
    asked = {need.term for need in question.needs if not need.is_vague}
    first = rows[0]
    if (
        asked
        and adjoins(shelf.entries, first, first - 1)
        and asked <= set(shelf.entries[first - 1].terms)
    ):
        rows.insert(0, first - 1)
    same = is_faq and entry.is_heading and hit.similarity > _SAME_QUESTION
    text = wording(shelf.entries, rows, as_asked=same and asked <= terms(entry.text))
    about = list(dict.fromkeys(product for row in rows for product in shelf.about[row]))
    # Whose page this is must be plain, unless the customer is already talking about it.
    if entry.product and about and about != question.focus:
        plain = about[0].presumed and not question.named
        text = text if plain else facts.attributed(entry.product, text)
    if entry.document.kind != "promotion":
        text = at_todays_prices(shelf, about, text)
    products = [product for product in about if not product.presumed] or question.named
    return Reply(text, (entry.document.path,), tuple(products), taught=same)


def joined(replies: Sequence[Reply], separator: str) -> Reply:
    return Reply(
        separator.join(dict.fromkeys(reply.text for reply in replies)),
        tuple(dict.fromkeys(source for reply in replies for source in reply.sources)),
        tuple(dict.fromkeys(product for reply in replies for product in reply.products)),
        tuple(dict.fromkeys(fact for reply in replies for fact in reply.facts)),
        taught=all(reply.taught for reply in replies),
    )
