"""Short messages that only make sense after the question before them."""

import re

from kb.answers import sections
from kb.answers.question import Question, read_question
from kb.answers.reply import Reply
from kb.answers.snapshot import Snapshot
from kb.catalogue.prices import MONEY
from kb.search.index import Hit
from kb.search.words import keywords, terms, tokens

_LEAD_IN = re.compile(r"^(?:\w+ )??(?:(?:and|what about|how about|same for) )+")
_ONLY_A_NAME = re.compile(r"(?:(?:for|the|other) )*it(?: (?:one|too|then|as well))*")
_MEASURES = terms("long take cost price")
_MOST_WORDS, _MOST_PAGES, _FOUND = 2, 3, 0.5


def of_another_product(snapshot: Snapshot, question: Question, earlier: str) -> str:
    """After "Is the cream vegan?", "And the mask?" is "is the mask vegan?". Else ""."""
    said = _LEAD_IN.sub("", question.said)
    if not (earlier and question.mentions and _ONLY_A_NAME.fullmatch(said)):
        return ""
    before = read_question(snapshot, earlier, question.focus)
    if not before.query.pointed or len(before.mentions) > 1:
        return ""
    (mention, *_) = read_question(snapshot, question.text, ()).mentions
    name = " ".join(tokens(question.text)[mention.start : mention.end])
    # "The other shampoo" is not the one under discussion.
    if len(others := [each for each in mention.products if each not in question.focus]) == 1:
        name = others[0].name.removeprefix("The ")
    asked = re.sub(r"(?: and)+$", "", before.said)  # left dangling, it would ask for a comparison
    again, count = re.subn(r"\b(?:it|they|them)\b", lambda _: f"the {name}", asked, count=1)
    return f"{again}?" if count else ""


def on_the_same_subject(
    snapshot: Snapshot, question: Question, earlier: str
) -> tuple[Question, list[Hit], Reply] | None:
    """Answers "and to Canada?" or "how much is it?" after a question on shipping."""
    said = _LEAD_IN.sub("", question.said)
    costs, words = "how much" in said or "cost" in said, keywords(said)
    leans = said != question.said or question.points_back or said == "how much"
    if not (earlier and leans and (words or costs)) or question.mentions or words[_MOST_WORDS:]:
        return None
    before = read_question(snapshot, earlier, ())
    if before.mentions or (question.focus and before.points_back):
        return None
    both = read_question(snapshot, f"{earlier} {question.text}", ())
    hits = sections.search(snapshot, both)
    if new := [each for each in question.query.keywords if each.term not in _MEASURES]:
        hits = [h for h in hits if all(each.share_in(h.chunk.terms) > _FOUND for each in new)]
    else:
        pages = {hit.chunk.document for hit in sections.search(snapshot, before)[:_MOST_PAGES]}
        hits = [hit for hit in hits if hit.chunk.document in pages]
        hits = [hit for hit in hits if not costs or any(map(MONEY.search, hit.chunk.sentences))]
    reply = sections.from_sections(snapshot, both, hits)
    return (both, hits, reply) if reply else None
