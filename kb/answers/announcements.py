"""Replies that a promotion or a recall gives as a whole: "any offers?", "is the serum ok?"."""

import re

from kb.answers.question import Question
from kb.answers.reply import Reply
from kb.answers.shelf import Shelf
from kb.catalogue import facts

_ABOUT_OFFERS = re.compile(
    r"\b(?:sales?|discounts?|deals?|promo\w*|specials|(?<!you )offers|(?:on|special) offer)\b"
)
_OFFER_WORDS = "sale special current moment running active end ends until finish over duration"
_ABOUT_SAFETY = re.compile(
    r"\brecall|\b(?:ok|okay|safe|fine|alright)(?: to (?:use|buy))?(?: now)?$"
    r"|\b(?:problems?|issues?|wrong) with it$"
)
_SAFETY_WORDS = "recall current moment problem issue wrong safety"
_MOST = 3


def answer(shelf: Shelf, question: Question) -> Reply | None:
    return _recalls(shelf, question) or _promotions(shelf, question)


def _recalls(shelf: Shelf, question: Question) -> Reply | None:
    if not question.asks(_ABOUT_SAFETY) or question.beyond(_SAFETY_WORDS):
        return None
    products = question.products if question.mentions or question.points_back else []
    recalls = [
        recall
        for recall in shelf.catalogue.recalls
        if recall.products.intersection(products) or (not products and "recall" in question.said)
    ]
    if not recalls:
        return None
    covered = tuple(p for p in products if any(p in recall.products for recall in recalls))
    passages = shelf.catalogue.recalls_of(covered) or tuple(r.passage() for r in recalls)
    text = "\n".join(passage.text for passage in passages)
    return Reply(text, tuple(passage.source for passage in passages), covered, passages)


def _promotions(shelf: Shelf, question: Question) -> Reply | None:
    if question.mentions or question.points_back or not question.asks(_ABOUT_OFFERS):
        return None
    meant = [
        each
        for each in shelf.catalogue.promotions
        if not question.beyond(f"{_OFFER_WORDS} {each.document.title}")
    ][:_MOST]
    if not meant:
        return None
    passages = tuple(facts.promotion(each) for each in meant)
    text = "\n".join(passage.text for passage in passages)
    return Reply(text, tuple(passage.source for passage in passages), facts=passages)
