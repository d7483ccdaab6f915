"""Whether a rule of the shop's holds for the product and the country in a question."""

import re
from collections.abc import Sequence

from kb.answers.question import Question
from kb.answers.shelf import Shelf
from kb.search.english import VAGUE
from kb.search.faq import Faq
from kb.search.index import Hit
from kb.search.places import country_in, is_abroad
from kb.search.query import Need
from kb.search.quotes import around
from kb.search.words import term, terms, tokens

POLICY_TOPICS = ("return", "refund", "exchange", "shipping", "warranty")
_SUBJECT = re.compile(r"((?:[\w-]+,? ){1,5}?)(?:is|are|has|have|can|cannot|carry|carries|comes?)\b")
_ABROAD = ("destination", "international", "europe", "eu", "countries", "world")
_DESTINATION = re.compile(r" to |\b(?:i|im|am|we|are|live|living|based|located) in ")
_NEARBY, _WHOLLY = 0.5, 0.95


def applies(shelf: Shelf, question: Question, row: int) -> bool:
    return _is_of_its_kind(shelf, question, row) is not False and _reaches(shelf, question, row)


def most_specific(shelf: Shelf, question: Question, hits: list[Hit]) -> list[Hit]:
    """Leaves out the shop's rules where they would hide what is said of this very product."""
    if not (hits and question.products) or shelf.about[hits[0].row]:
        return hits
    if _is_of_its_kind(shelf, question, hits[0].row) is False:
        return [hit for hit in hits if _is_of_its_kind(shelf, question, hit.row)]
    # "Can I get it engraved?" is not after the rule on returning engraved goods.
    if question.named and not _has_topic(question, POLICY_TOPICS):
        own = [hit for hit in hits if shelf.about[hit.row] == question.named]
        return own if own and own[0].coverage > _WHOLLY and own[0].answers else hits
    return hits


def holds_for_the_product(shelf: Shelf, question: Question, faq: Faq) -> bool:
    """A tracker is not reset like a password, nor a harness engraved because a collar is."""
    if not question.is_on_a_product:
        return True
    if not faq.is_subject_of(question.needs):
        return False
    titled, labels = faq.title_terms, shelf.labels
    goods = (p for p in shelf.catalogue.products if not p.presumed and titled & labels[p])
    kinds = titled & {term(word) for product in goods for word in tokens(product.name)[-1:]}
    return not kinds or any(kinds & labels[product] for product in question.products)


def _is_of_its_kind(shelf: Shelf, question: Question, row: int) -> bool | None:
    """For "Lights are covered for 2 years": true of a light, false of a pump. Else None."""
    if not question.is_on_a_product or shelf.about[row]:
        return None
    entries = shelf.entries
    quoted = around(entries, row) if entries[row].is_heading else [row]
    subject = _SUBJECT.match(entries[quoted[0]].text) if quoted else None
    asked = {need.term for need in question.needs}
    parts = re.split(", | and | or ", subject[1] if subject else "")
    goods = [kind for part in parts if (kind := terms(part) - asked) and _is_sold(shelf, kind)]
    if not goods:
        return None
    described = (entries[at].terms for each in question.products for at in shelf.describing(each))
    own = set().union(*(shelf.labels[each] for each in question.products), *described)
    return any(kind <= own for kind in goods)


def _is_sold(shelf: Shelf, kind: set[str]) -> bool:
    if not kind <= shelf.label_terms or kind <= set(map(term, VAGUE)):
        return False
    labels = (shelf.labels[product] for product in shelf.catalogue.products if not product.presumed)
    return any(map(kind.issubset, labels))


def _reaches(shelf: Shelf, question: Question, row: int) -> bool:
    """The usual delivery time and price are not those to another country."""
    if not _has_topic(question, ["shipping"]):
        return True
    places = _DESTINATION.split(question.said, maxsplit=1)[1:]
    country = country_in(" ".join(places).split())
    if not country or not is_abroad(country, shelf.currency):
        return True
    words = dict.fromkeys(map(term, (country.split()[-1], *_ABROAD)), 1.0)
    # A sentence that names a country is on its own; any other holds for its heading's countries.
    alone = bool(country_in(tokens(shelf.entries[row].text)))
    need = Need(country, 1.0, words)
    return bool(shelf.index.meets(need, alone=alone)[row] > _NEARBY)


def _has_topic(question: Question, topics: Sequence[str]) -> bool:
    return any(need.term == term(topic) for need in question.needs for topic in topics)
