"""Replies from the FAQs that a shop has taught with `also_asked`."""

from kb.answers.judging import is_an_answer
from kb.answers.question import Question
from kb.answers.quoting import search
from kb.answers.reply import Reply
from kb.answers.shelf import Shelf
from kb.search.chat import essence
from kb.search.index import Hit
from kb.search.query import needs_of
from kb.search.quotes import around, opening, wording
from kb.search.taught import Lesson

_WHOLE_FAQ = 600


def likeliest(shelf: Shelf, question: Question) -> Lesson:
    lexicon, expected = shelf.lexicon, shelf.taught.vocabulary
    words = [w for word in essence(question.text) for w in lexicon.mend_towards(word, expected)]
    needs = question.needs if question.products else needs_of(words, lexicon)
    return shelf.taught.match(shelf.embedder.embed_query(" ".join(words)), words, needs)


def from_lessons(
    shelf: Shelf, question: Question, rival: Hit | None, *, surely: bool = False
) -> Reply | None:
    """The FAQ that `also_asked` points to, unless a product's own page answers better."""
    if not shelf.taught.documents:
        return None
    lesson = likeliest(shelf, question)
    if not (lesson.is_sure if surely else lesson.answers):
        return None
    untaught = rival and not shelf.entries[rival.row].document.settings.also_asked
    closer = rival and untaught and rival.answers and rival.coverage > lesson.coverage
    if rival and closer and not lesson.verbatim and is_an_answer(shelf, question, rival):
        return None
    if question.named and lesson.coverage < 0.5 and not lesson.verbatim:
        return None
    span = shelf.spans[lesson.document.path]
    rows = opening(shelf.entries, span.start, _WHOLE_FAQ)
    hits = search(shelf, question, shelf.within(lesson.document.path))
    if hits and hits[0].answers and hits[0].row > max(rows, default=-1):
        rows = around(shelf.entries, hits[0].row)
    if not rows:
        return None
    text = wording(shelf.entries, rows, as_asked=lesson.coverage > 0.95)
    return Reply(text, (lesson.document.path,), tuple(question.named), taught=True)
