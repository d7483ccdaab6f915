"""Replies from the FAQs that a shop has taught with `also_asked`."""

import re

from kb.answers.judging import is_an_answer
from kb.answers.question import Question
from kb.answers.quoting import search
from kb.answers.reply import Reply
from kb.answers.rules import holds_for_the_product
from kb.answers.shelf import Shelf
from kb.search.chat import essence
from kb.search.index import Hit
from kb.search.lesson import Lesson
from kb.search.query import needs_of
from kb.search.quotes import around, opening, wording

_WHOLE_FAQ = 600
_OWN_PAGE = 0.15
_OTHER_SCRIPT = re.compile(r"(?=.*[^\W\da-zA-Z_])[^a-zA-Z]*", re.DOTALL)


def likeliest(shelf: Shelf, question: Question) -> Lesson:
    lexicon, expected = shelf.lexicon, shelf.taught.vocabulary
    words = lexicon.mend_towards(essence(question.text), expected)
    needs = question.needs if question.products else needs_of(words, lexicon)
    return shelf.taught.match(shelf.embedder.embed_query(" ".join(words)), words, needs)


def from_lessons(
    shelf: Shelf, question: Question, rival: Hit | None, *, surely: bool = False
) -> Reply | None:
    """The FAQ that `also_asked` points to, unless a product's own page answers better."""
    if not shelf.taught.faqs:
        return None
    lesson = likeliest(shelf, question)
    if not (lesson.is_sure if surely else lesson.answers):
        return None
    if not lesson.verbatim and _gives_way(shelf, question, lesson, rival):
        return None
    span = shelf.spans[lesson.faq.document.path]
    rows = opening(shelf.entries, span.start, _WHOLE_FAQ)
    hits = search(shelf, question, shelf.within(lesson.faq.document.path))
    if hits and hits[0].answers and hits[0].row > max(rows, default=-1):
        rows = around(shelf.entries, hits[0].row)
    if not rows:
        return None
    text = wording(shelf.entries, rows, as_asked=lesson.coverage > 0.95 and not question.named)
    return Reply(text, (lesson.faq.document.path,), tuple(question.named), taught=True)


def _gives_way(shelf: Shelf, question: Question, lesson: Lesson, rival: Hit | None) -> bool:
    # To the embedding model, any two texts in a script that it does not know look alike.
    if _OTHER_SCRIPT.fullmatch(question.text) and lesson.coverage < 0.5:
        return True
    if not holds_for_the_product(shelf, question, lesson.faq):
        return True
    if rival is None or shelf.entries[rival.row].document.settings.also_asked:
        return False
    own_page = question.is_on_a_product and shelf.about[rival.row] == question.products
    closer = rival.coverage > lesson.coverage - (_OWN_PAGE if own_page else 0)
    return rival.answers and closer and is_an_answer(shelf, question, rival)
