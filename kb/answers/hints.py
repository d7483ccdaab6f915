"""Prices, stock and options of a product that is called by one word of its name."""

from kb.answers.product_facts import from_catalogue
from kb.answers.question import Question, read_question
from kb.answers.reply import Reply
from kb.answers.snapshot import Snapshot
from kb.catalogue.prices import MONEY
from kb.search.chunks import Chunk
from kb.search.words import terms, tokens


def from_catalogue_by_hint(snapshot: Snapshot, question: Question) -> Reply | None:
    """ "Usher price" is for the Usher Torch, but "shipping price" is not for the Shipping Box."""
    if not (hint := question.hint):
        return None
    called = terms(" ".join(tokens(question.text)[hint.start : hint.end]))
    variants = (variant for product in question.focus for variant in product.variants)
    if not called or any(called & terms(variant.label) for variant in variants):
        return None
    if any(_is_its_subject(chunk, called) for chunk in snapshot.index.general_with(min(called))):
        return None
    as_named = read_question(snapshot, question.text, question.focus, hint)
    # A lone word asks for nothing.
    return from_catalogue(snapshot, as_named) if " " in as_named.said else None


def _is_its_subject(chunk: Chunk, called: set[str]) -> bool:
    """The section is headed by these words, or puts a price on them."""
    priced = (text for text in chunk.sentences if MONEY.search(text))
    headings = (text for text in chunk.headings if not text.endswith("?"))
    return any(called <= terms(text) for text in (*headings, *priced))
