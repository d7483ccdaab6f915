"""Tries the catalogue, the taught FAQs and the sections in turn, and reports what they found.

A short follow-up is first made into a whole question. With no answer, the nearest sections are
offered as buttons.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kb.answers import faqs, passages, product_facts, reranking, sections
from kb.answers.faqs import CERTAIN
from kb.answers.passages import cards_of, filled, passage_of
from kb.answers.product_facts import from_catalogue
from kb.answers.question import Question, questions_in, read_question
from kb.answers.reply import Reply, joined, paragraph_of, quote, sentence_scores, whole
from kb.answers.reranking import ReadPair
from kb.answers.sections import avoids_something, is_misleading
from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.catalogue.catalogue import MOST_CHOICES
from kb.catalogue.prices import MONEY
from kb.catalogue.products import Product
from kb.findings import Findings, Offer, Passage
from kb.search.chunks import Chunk
from kb.search.index import Hit
from kb.search.taught import Match
from kb.search.words import keywords, terms, tokens
from kb.sentences import clip, without_middle

_LONGEST = 600
MOST_QUESTIONS = 3
_MOST_IN_FOCUS = 3
_MOST_CARDS = 8
_MOST_BESIDE_AN_ANSWER = 12  # sections; short ones would fill a prompt with all that a shop has

_LEAD_IN = re.compile(r"^(?:\w+ )??(?:(?:and|what about|how about|same for) )+")
_ONLY_A_NAME = re.compile(r"(?:(?:for|the|other) )*it(?: (?:one|too|then|as well))*")
_MEASURES = terms("long take cost price")
_MOST_WORDS, _MOST_PAGES, _FOUND = 2, 3, 0.5

# In log-odds, chosen with `python -m bench.answers`.
_WORTH_OFFERING, _BESIDE_IT = -4.3, -6.0
_MOST_OFFERS, _LONGEST_TITLE = 3, 75


@dataclass(frozen=True)
class Attempt:
    question: Question
    hits: list[Hit]
    reply: Reply | None
    faq: Match | None = None
    unanswered: tuple[str, ...] = ()
    in_doubt: bool = False
    """About its section or its sentences."""
    is_sure: bool = False
    """The search found its section unaided."""


def find(
    snapshot: Snapshot,
    text: str,
    focus: Sequence[str],
    earlier: str = "",
    read_pair: ReadPair | None = None,
) -> Findings:
    for name in focus:  # a choice may come back as "How much is the shampoo? (Hydrate Shampoo)"
        text, earlier = text.removesuffix(f" ({name})"), earlier.removesuffix(f" ({name})")
    question = read_question(
        snapshot, without_middle(text, _LONGEST), snapshot.catalogue.named(focus)
    )
    earlier = without_middle(earlier, _LONGEST)
    if again := _of_another_product(snapshot, question, earlier):
        question = read_question(snapshot, again, question.focus)
    attempt = _message(snapshot, question, read_pair)
    if not again and (going_on := _on_the_same_subject(snapshot, question, earlier)):
        attempt, again = Attempt(*going_on), going_on[0].text
    reply = attempt.reply or Reply()
    named = [] if question.unclear else question.named
    spoken_of = list(reply.products or named)
    if question.points_back and not question.named and attempt.question.query.pointed:
        spoken_of = list(dict.fromkeys(question.focus + spoken_of))
    recalls = snapshot.catalogue.recalls_in(question.text, spoken_of)
    about = question.products if question.query.pointed else []
    products = [*spoken_of, *question.products]
    near = _offers(attempt.question, attempt.hits, attempt.faq)
    return replace(
        _findings(reply, spoken_of or question.focus, recalls),
        restated=again,
        in_doubt=attempt.in_doubt,
        about=tuple(p.name for p in about if len(about) <= _MOST_IN_FOCUS),
        unanswered=attempt.unanswered,
        passages=_passages(snapshot, attempt, products, recalls),
        offers=() if attempt.reply else near,
        instead=near if attempt.reply else (),
    )


def section(snapshot: Snapshot, chunk_id: str) -> Findings:
    if not (chunk := snapshot.by_id.get(chunk_id)):
        return Findings()
    reply = whole(snapshot, chunk)
    recalls = snapshot.catalogue.recalls_of(reply.products)
    first = (*cards_of(snapshot, reply.products), *recalls)
    passages = filled(first, [passage_of(snapshot, chunk, math.inf)])
    return replace(_findings(reply, reply.products, recalls), passages=passages)


def quote_from(snapshot: Snapshot, path: str, text: str, rather_than: str) -> str:
    """That document's likeliest paragraph, unless it is nearer to the question `rather_than`."""
    question = read_question(snapshot, text, [])
    hits = sections.search(snapshot, question)
    best = next((hit for hit in hits if hit.chunk.document.path == path), None)
    if best is None or best.odds <= 0:
        return ""
    scores = sentence_scores(best, question.query.keywords)
    at, meaning = scores.index(max(scores)), snapshot.embedder.embed_query
    if meaning(best.chunk.sentences[at]) @ (meaning(text) - meaning(rather_than)) <= 0:
        return ""
    return quote(snapshot, best.chunk, paragraph_of(best.chunk, at)).text


def look_up(snapshot: Snapshot, text: str, focus: Sequence[str]) -> tuple[Passage, ...]:
    """The catalogue's facts on the products that a text names or describes."""
    catalogue = snapshot.catalogue
    if not text.strip():
        return (*cards_of(snapshot, catalogue.named(focus)), *passages.range_of(catalogue))
    question = read_question(snapshot, without_middle(text, _LONGEST), catalogue.named(focus))
    reply, hits = from_catalogue(snapshot, question), sections.search(snapshot, question)
    described = catalogue.named(hit.chunk.product for hit in hits if hit.chunk.is_on_goods)
    known = list(reply.products if reply else ())
    if not known and question.query.pointed:
        asked = set(question.products)
        known = list(dict.fromkeys(p for p in (*described, *question.products) if p in asked))
    products = (known or described or question.products)[:_MOST_CARDS]
    found = (passages.card(snapshot, product, described=not known) for product in products)
    # No card says that its product is the cheapest, or how many more there are.
    ranking = []
    if reply and reply.by_price:
        ranking = [Passage(reply.sources[0], "The products asked for, by price", reply.text, 1.0)]
    return (*found, *ranking, *catalogue.recalls_of(products))


def _message(snapshot: Snapshot, message: Question, read_pair: ReadPair | None) -> Attempt:
    """Several questions are answered in turn. One in a story is also tried without the story."""
    attempt = _attempt(snapshot, message, read_pair)
    parts = questions_in(message.text)[:MOST_QUESTIONS]
    taught = attempt.reply and attempt.reply.taught
    if parts in ([], [message.text]) or (len(parts) == 1 and (message.country or taught)):
        return attempt
    # Beside a sure answer, the model would find another for a scrap such as "can I use it?".
    read_pair = None if attempt.is_sure else read_pair
    tried: list[Attempt] = []
    focus = message.products if not message.unclear else message.focus
    for part in parts:
        tried.append(_attempt(snapshot, read_question(snapshot, part, focus), read_pair))
        focus = tried[-1].question.products
    replies = [each.reply for each in tried if each.reply]
    if avoids_something(message):  # "I'm allergic to nuts. What suits dry hair?"
        replies = [each for each in replies if set(each.products) <= set(message.products)]
    more = (hit for each in tried for hit in each.hits if not hit.features.other)
    in_doubt = any(each.in_doubt for each in (attempt, *tried))
    attempt = replace(attempt, hits=[*attempt.hits, *more], in_doubt=in_doubt)
    if not replies or (attempt.reply and len(parts) == 1 and not replies[0].products):
        return attempt
    reply = next((each for each in replies if each.choices), None) or joined(replies, " ")
    # Silence on one question would pass for an answer to it.
    left = [each.question for each in tried if not each.reply and each.question.query.keywords]
    if reply.text and left:
        reply = replace(reply, notes=(*reply.notes, "unknown_rest"))
        attempt = replace(attempt, unanswered=tuple(question.text for question in left))
    return replace(attempt, reply=reply)


def _attempt(snapshot: Snapshot, question: Question, read_pair: ReadPair | None) -> Attempt:
    barred = faqs.for_other_products(snapshot, question)
    hits = [hit for hit in sections.search(snapshot, question) if hit.chunk.document not in barred]
    hits = sections.without_copies(snapshot, hits)
    faq = faqs.match(snapshot, question, barred)
    taught, pointed = faqs.from_faq(snapshot, question, faq, hits), question.query.pointed
    if taught and faq and faq.odds > faqs.CERTAIN and not pointed:
        return Attempt(question, hits, taught, faq)
    reply = from_catalogue(snapshot, question)
    reply = (not taught and product_facts.from_catalogue_by_hint(snapshot, question)) or reply
    # A product's own page comes before a general FAQ.
    if reply or (taught and not (pointed and hits and hits[0].features.own)):
        return Attempt(question, hits, reply or taught, faq)
    return _from_sections(snapshot, Attempt(question, hits, taught, faq), read_pair)


def _from_sections(snapshot: Snapshot, attempt: Attempt, read_pair: ReadPair | None) -> Attempt:
    question, hits = attempt.question, list(attempt.hits)
    reply = sections.from_sections(snapshot, question, hits)
    # The model judges answers to questions, so it takes no quote away from a remark.
    is_settled = reply and not questions_in(question.text)
    doubted = [] if is_settled else reranking.in_doubt(snapshot, question, hits)
    is_sure = bool(reply) and (not doubted or reranking.is_beyond_doubt(doubted[0]))
    if doubted and read_pair:
        read = reranking.reranked(question, doubted, read_pair)
        reply, seen = sections.from_sections(snapshot, question, read), {hit.chunk for hit in read}
        hits = [*read, *(hit for hit in hits if hit.chunk not in seen)]
    reply = reply or attempt.reply
    has_its_page = not question.unclear and any(hit.features.own for hit in hits)
    if question.query.pointed and not (reply or has_its_page):
        hits += _on_other_goods(snapshot, question, hits)
    return replace(attempt, hits=hits, reply=reply, in_doubt=bool(doubted), is_sure=is_sure)


def _on_other_goods(snapshot: Snapshot, question: Question, found: Sequence[Hit]) -> list[Hit]:
    """For buttons and a model: one page may tell of several products, or a name fit a range."""
    wider = replace(question, query=replace(question.query, pointed=False))
    hits, known = sections.search(snapshot, wider), {hit.chunk for hit in found}
    return [hit for hit in sections.without_copies(snapshot, hits) if hit.chunk not in known]


def _findings(reply: Reply, focus: Sequence[Product], recalls: tuple[Passage, ...]) -> Findings:
    return Findings(
        answerable=bool(reply.text),
        quote=reply.text,
        sources=reply.sources,
        focus=tuple(product.name for product in focus if len(focus) <= _MOST_IN_FOCUS),
        choices=tuple(product.name for product in reply.choices[:MOST_CHOICES]),
        recalls=recalls,
        taught=reply.taught,
        notes=reply.notes,
    )


def _passages(
    snapshot: Snapshot, attempt: Attempt, products: Sequence[Product], recalls: Sequence[Passage]
) -> tuple[Passage, ...]:
    sources = attempt.reply.sources if attempt.reply else ()
    sales = [
        facts.promotion(p) for p in snapshot.catalogue.promotions if p.document.path in sources
    ]
    likeliest = list(_nearest(attempt.hits, attempt.faq).items())
    most = _MOST_BESIDE_AN_ANSWER if attempt.reply and attempt.reply.text else None
    found = (passage_of(snapshot, chunk, odds) for chunk, odds in likeliest[:most])
    return filled((*cards_of(snapshot, products), *recalls, *sales), found)


def _of_another_product(snapshot: Snapshot, question: Question, earlier: str) -> str:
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


def _on_the_same_subject(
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


def _nearest(hits: Sequence[Hit], faq: Match | None) -> dict[Chunk, float]:
    """The sections with their odds, likeliest first, among them the likeliest FAQ's."""
    odds = {hit.chunk: hit.odds for hit in sorted(hits, key=lambda hit: hit.odds)}
    if faq:
        opening = faq.faq.chunks[0]
        odds[opening] = max(min(faq.odds, CERTAIN), odds.get(opening, -math.inf))
    return dict(sorted(odds.items(), key=lambda pair: -pair[1]))


def _offers(question: Question, hits: Sequence[Hit], faq: Match | None) -> tuple[Offer, ...]:
    odds = _nearest([hit for hit in hits if not is_misleading(question, hit)], faq)
    if not (odds and (question.query.keywords or question.products)):
        return ()
    least = _BESIDE_IT if max(odds.values()) >= _WORTH_OFFERING else math.inf
    # The page of a product that is named is always worth a look.
    page = [hit.chunk for hit in hits if hit.features.own and question.named][:1]
    titles: dict[str, Offer] = {}
    near = [chunk for chunk in odds if odds[chunk] >= least]
    for chunk in (*near[: _MOST_OFFERS - 1], *page, *near):
        titles.setdefault(_label(chunk), Offer(chunk.id, _label(chunk)))
    return tuple(titles.values())[:_MOST_OFFERS]


def _label(chunk: Chunk) -> str:
    alone = not chunk.product and (chunk.heading.endswith("?") or len(chunk.title) > _LONGEST_TITLE)
    title = chunk.heading if alone else chunk.title
    return clip(title, _LONGEST_TITLE)
