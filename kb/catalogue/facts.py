"""Prices, options and stock as sentences."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from kb.catalogue.catalogue import Priced
from kb.catalogue.notices import Notice
from kb.catalogue.products import Product, distinct
from kb.findings import Passage
from kb.money import format_money
from kb.search.words import tokens

_MOST_PRICES = 6
_MOST_OPTIONS = 12


def price(product: Product, offers: Sequence[Priced]) -> str:
    if any(offer.listing.wording for offer in offers) and not any(o.promotion for o in offers):
        said = " ".join(distinct(offer.listing.wording for offer in offers))
        return said if product.name.casefold() in said.casefold() else f"{product.name}: {said}"
    return _each_listing(product, offers, _price)


def stock(product: Product, offers: Sequence[Priced]) -> str:
    """Empty if the documents do not say."""
    known = [offer for offer in offers if offer.variant.in_stock is not None]
    return _each_listing(product, known, _stock)


def options(product: Product, labels: Sequence[str]) -> str:
    comes = "come" if _is_plural(product.name) else "comes"
    return f"{the(product.name)} {comes} in {said}." if (said := _some(labels)) else ""


def brief(product: Product, offers: Sequence[Priced]) -> str:
    """For a list: "Oak Desk (from £240.00)"."""
    if not offers:
        return product.name
    lowest = min(offers, key=lambda offer: offer.price)
    start = "from " if len({offer.price for offer in offers}) > 1 else ""
    notes = [
        f"{start}{money(lowest)}",
        f"on sale{_ends(lowest.promotion)}" if lowest.promotion else "",
        "out of stock" if all(offer.variant.in_stock is False for offer in offers) else "",
    ]
    return f"{product.name} ({', '.join(distinct(notes))})"


def promotion(notice: Notice, about: str = "") -> Passage:
    """In its own words, with its last day."""
    passage, ends = notice.passage(about), _ends(notice)
    return replace(passage, text=f"{passage.text} The offer runs{ends}.") if ends else passage


def attributed(name: str, text: str) -> str:
    """A sentence from a product's page, made to say whose it is."""
    if name.casefold() in text.casefold():
        return text
    subject, _, rest = text.partition(" ")
    return (
        f"{the(name)} {rest}"
        if subject == ("They" if _is_plural(name) else "It")
        else f"{name}: {text}"
    )


def money(offer: Priced) -> str:
    return format_money(offer.price, offer.variant.currency)


def listed(texts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(texts[:-1]), *texts[-1:])))


def the(name: str) -> str:
    return name if name.casefold().startswith("the ") else f"The {name}"


def _each_listing(
    product: Product, offers: Sequence[Priced], say: Callable[[str, Sequence[Priced]], str]
) -> str:
    """Two products of one name, such as two years' models, are told apart where they differ."""
    groups: dict[str, list[Priced]] = {}
    for offer in offers:
        groups.setdefault(offer.listing.handle, []).append(offer)
    if len(groups) > 1 and len({say("", group) for group in groups.values()}) > 1:
        shared = set.intersection(*(set(tokens(handle)) for handle in groups))
        marks = (" ".join(w for w in tokens(handle) if w not in shared) for handle in groups)
        names = (f"{product.name} ({mark})" if mark else product.name for mark in marks)
        return " ".join(map(say, map(the, names), groups.values()))
    return say(the(product.name), offers) if offers else ""


def _price(subject: str, offers: Sequence[Priced]) -> str:
    by_price: dict[str, list[Priced]] = {}
    for offer in sorted(offers, key=lambda offer: offer.price):
        by_price.setdefault(money(offer) + _usually(offer), []).append(offer)
    one_form = len(distinct(offer.variant.label for offer in offers)) == 1
    amounts = [
        f"{amount} for {labels}" if (labels := _labels(group, 3)) else amount
        for amount, group in by_price.items()
    ]
    if len(by_price) > _MOST_PRICES:
        amounts = ["from {} to {}".format(*list(by_price)[:: len(by_price) - 1])]
    elif len(by_price) == 1 and not one_form:
        amounts = list(by_price)
    sale = next((offer for offer in offers if offer.promotion), None)
    it, is_, costs = ("They", "are", "cost") if _is_plural(subject) else ("It", "is", "costs")
    during = f"{is_} on sale{_ends(sale.promotion)} at" if sale else costs
    gone = f" {it} {is_} out of stock." if all(o.variant.in_stock is False for o in offers) else ""
    return f"{subject} {during} {', or '.join(amounts)}.{gone}"


def _stock(subject: str, offers: Sequence[Priced]) -> str:
    there = [offer for offer in offers if offer.variant.in_stock]
    gone = [offer for offer in offers if not offer.variant.in_stock]
    parts = [
        f"{state} in {labels}" if (labels := _labels(group)) else state
        for state, group in (("in stock", there), ("out of stock", gone))
        if group
    ]
    return f"{subject} {'are' if _is_plural(subject) else 'is'} {', and '.join(parts)}."


def _is_plural(name: str) -> bool:
    head = re.split(r",| [(–-]| (?:for|with|of|in) ", name)[0]
    return bool(re.search(r"(?:[a-z][^\Waiosu]s|[Ss]kis)$", head))


def _labels(offers: Sequence[Priced], most: int = _MOST_OPTIONS) -> str:
    return _some([offer.variant.label for offer in offers], most)


def _some(labels: Sequence[str], most: int = _MOST_OPTIONS) -> str:
    labels = distinct(labels)
    return listed([*labels[:most], f"{len(labels) - most} more"] if len(labels) > most else labels)


def _usually(offer: Priced) -> str:
    usual = format_money(offer.variant.price, offer.variant.currency)
    return f" (usually {usual})" if offer.promotion else ""


def _ends(promotion: Notice | None) -> str:
    day = promotion.document.valid_until if promotion else None
    return f" through {day.day} {day:%B %Y}" if day else ""
