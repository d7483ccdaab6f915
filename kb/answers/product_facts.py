"""Replies from the catalogue: prices, stock, options, lists by price, promotions and recalls."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import replace

from kb.answers import cards, options
from kb.answers.asks import Ask, ask_in
from kb.answers.question import Budget, Question, budget_in
from kb.answers.reply import Reply
from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.catalogue.catalogue import MOST_CHOICES, Catalogue, Priced
from kb.catalogue.products import Product, distinct
from kb.findings import Passage
from kb.money import format_money
from kb.search.words import STOP, keywords, stem, terms, tokens

_LETTER_SIZES = {"small": "s", "medium": "m", "large": "l"}
_MOST_NOTICES = 3
_IN_ANOTHER_FORM = re.compile(r"(.*\bit(?: come)? in) (?:a |size )?(?!stock|store|size|a$)\w+")
_STORY = re.compile(r"(?:(?!it )\w+ )+?((?:how|what|whats) .*\bit\b.*)")


def from_catalogue(snapshot: Snapshot, question: Question) -> Reply | None:
    """None if the question is not for the catalogue, or the catalogue does not say."""
    catalogue, products = snapshot.catalogue, question.products
    budget = budget_in(question.text, catalogue.currency)
    ask, picks = _ask(snapshot, question, budget)
    if not ask:
        return None
    meant = products if question.query.pointed else []
    if ask == "recall":
        every = [each.passage() for each in catalogue.recalls if "recall" in question.said]
        return _notices(catalogue.recalls_of(meant) if meant else every, meant)
    if ask == "sale" and not meant:
        return _notices([facts.promotion(each) for each in catalogue.promotions], ())
    browses = ask in ("range", "cheapest", "dearest") and not question.points_back
    many = len(question.unclear) > (1 if ask in ("stock", "sale") else MOST_CHOICES)
    if browses or many or (budget.words and not question.points_back):
        return _listed(catalogue, question, ask, budget)
    compares = ask in ("cheaper", "compare")
    if compares and len(products) == 1:
        products = list(dict.fromkeys(question.focus + products))
    # "Do you have any?" is not about the product in focus, as "price?" is.
    if not (meant or picks or terms(question.said) or ask == "price"):
        return None
    said = [_fact(snapshot, question, ask, product) for product in products]
    if not any(said):
        return None
    if question.unclear and not (compares and len(question.mentions) == 1):
        return Reply(choices=question.unclear)
    verdict = _verdict(catalogue, products) if ask == "cheaper" else ""
    reply = _about(catalogue, products, " ".join(filter(None, (verdict, *said))))
    covered = any(each.products.intersection(products) for each in catalogue.promotions)
    return replace(reply, notes=("no_promotion",)) if ask == "sale" and not covered else reply


def _ask(snapshot: Snapshot, question: Question, budget: Budget) -> tuple[Ask, bool]:
    """What is asked once sizes, colours and sums are set aside, and whether it named a variant."""
    options = {variant.label for product in question.products for variant in product.variants}
    labels = set(map(stem, tokens(" ".join(options))))
    labels |= {stem(size) for size, letter in _LETTER_SIZES.items() if letter in labels}
    words = question.said.split()
    picked = [word for word in words if word not in STOP and stem(word) in labels]
    aside = {*picked, *tokens(budget.words), *filter(str.isdigit, words)}
    aside |= set(keywords(" ".join({label for p in question.named for label in p.labels})))
    sales = (each.document.title for each in snapshot.catalogue.promotions)
    aside |= set(keywords(" ".join(sales))) - {"sale"}
    rest = " ".join(word for word in words if word not in aside)
    if (picked or budget.words) and not terms(rest) and "how much" not in rest:
        has = picked and not {"have", "got"}.isdisjoint(words)
        return "stock" if has else "price", bool(picked)
    # "Do you have it in purple?" is answered by the colours that there are.
    wish = _IN_ANOTHER_FORM.fullmatch(rest)
    if wish and not question.country and ask_in(snapshot.embedder, wish[1]) in ("stock", "options"):
        return "options", False
    # Without what leads up to it: a story, or a first word that the shop never uses ("hiya").
    first, _, after = rest.partition(" ")
    story = _STORY.fullmatch(rest) if question.mentions else None
    stray = " " in after and not snapshot.lexicon.is_used(first)
    readings = distinct((rest, story[1] if story else "", after if stray else ""))
    ask: Ask = next(filter(None, (ask_in(snapshot.embedder, r) for r in readings)), "")
    return ask or _ask_without_noun(snapshot, question, rest), bool(picked)


def _ask_without_noun(snapshot: Snapshot, question: Question, said: str) -> Ask:
    """The "Sea Salt candle" is the Sea Salt, if the shop introduces or files that as a candle."""
    before, _, after = f" {said}".partition(" it ")
    noun, _, after = after.partition(" ")
    is_verb = before.endswith((" does", " do", " can", " will")) and not terms(after)
    if len(question.named) != 1 or not terms(noun) or is_verb:
        return ""
    (product,) = question.named
    known = [product.source, *(tag for listing in product.listings for tag in listing.tags)]
    for opening in snapshot.describing(product)[:1]:
        known += opening.headings
        if opening.heading.casefold() in ("", "description"):
            known.append(cards.description(snapshot, product))
    if not terms(noun) <= terms(" ".join(known)):
        return ""
    ask = ask_in(snapshot.embedder, f"{before} it {after}".strip())
    return ask if ask in ("price", "stock", "sale", "options") else ""


def _fact(snapshot: Snapshot, question: Question, ask: Ask, product: Product) -> str:
    catalogue = snapshot.catalogue
    every = catalogue.offers(product)
    offers = _asked_for(_wishes(catalogue, question), product, every)
    price = cards.price(catalogue, product, offers)
    if ask in ("price", "sale", "cheaper"):
        return price
    if ask == "options":
        # A price in words may stand for options that the catalogue lacks.
        if any(listing.wording for listing in product.listings):
            return ""
        labels = [offer.variant.label for offer in every]
        return facts.options(product, options.asked_about(snapshot.embedder, question.said, labels))
    if ask == "stock" and (stock := facts.stock(product, offers)):
        return stock
    # That it is sold is known even where its stock is not.
    is_sold = ask == "stock" and not re.search("stock|sold|left", question.said)
    if ask in ("overview", "compare") or is_sold:
        about = cards.description(snapshot, product)
        return f"{price} {about}".strip() if price else about and f"{product.name}: {about}"
    return ""


def _wishes(catalogue: Catalogue, question: Question) -> frozenset[str]:
    """The sizes, colours, brands and types in the question."""
    words = [word for word in tokens(question.text) if word not in STOP or word == "s"]
    if "extra" not in words:
        words += [_LETTER_SIZES[word] for word in words if word in _LETTER_SIZES]
    return catalogue.offer_words.intersection(map(stem, words))


def _asked_for(wishes: frozenset[str], product: Product, offers: list[Priced]) -> list[Priced]:
    """Those that fit the wishes best."""
    if not wishes or len({wishes & offer.words for offer in offers}) < 2:
        return offers
    wishes -= terms(product.name)
    fits = [len(wishes & offer.words) for offer in offers]
    return [offer for offer, fit in zip(offers, fits, strict=True) if fit == max(fits)]


def _verdict(catalogue: Catalogue, products: Sequence[Product]) -> str:
    offers = {product: catalogue.offers(product) for product in products}
    currencies = {offer.variant.currency for each in offers.values() for offer in each}
    if len(products) < 2 or len(currencies) != 1 or not all(offers.values()):
        return ""
    lowest = {product: min(offer.price for offer in offers[product]) for product in products}
    first, second, *_ = sorted(products, key=lowest.__getitem__)
    gap = format_money(lowest[second] - lowest[first], currencies.pop())
    several = any(len({offer.price for offer in each}) > 1 for each in offers.values())
    verdict = f"starts {gap} lower" if several else f"is {gap} cheaper"
    return f"{facts.the(first.name)} {verdict}." if lowest[first] < lowest[second] else ""


def _listed(catalogue: Catalogue, question: Question, ask: Ask, budget: Budget) -> Reply | None:
    """Filtered by kind, price and stock only: anything else would take reasoning."""
    wishes = _wishes(catalogue, question)
    on_sale, in_stock = ask == "sale", "in stock" in question.said
    offers = [
        (product, offer)
        for product in question.named or catalogue.goods
        for offer in _asked_for(wishes, product, catalogue.offers(product))
        if not (on_sale and not offer.promotion)
        and not (in_stock and offer.variant.in_stock is False)
    ]
    within = [each for each in offers if budget.allows(each[1])]
    notes: tuple[str, ...] = ()
    if not within and budget.currency == catalogue.currency:
        within, ask, notes = offers, "cheapest", ("nothing_in_range",)
    found: dict[Product, int] = {}
    for product, offer in within:
        if offer.price < found.setdefault(product, offer.price):
            found[product] = offer.price
    if not found:
        return None
    first = heapq.nlargest if ask == "dearest" else heapq.nsmallest
    shown = first(
        1 if ask in ("cheapest", "dearest") else MOST_CHOICES, found, key=found.__getitem__
    )
    briefs = [facts.brief(each, [o for p, o in within if p is each]) for each in shown]
    lead = {"cheapest": "The cheapest is", "dearest": "The most expensive is"}.get(ask, "We have")
    if lead == "We have" and len(found) > len(shown):
        briefs.append(f"{len(found) - len(shown)} more")
    reply = _about(catalogue, shown, f"{lead} {facts.listed(briefs)}.")
    return replace(reply, notes=notes, by_price=True)


def _about(catalogue: Catalogue, products: Sequence[Product], text: str) -> Reply:
    pages = (
        source
        for product in products
        for source in [e.source for e in product.listings if e.variants] or [product.source]
    )
    sales = (
        o.promotion.document.path for p in products for o in catalogue.offers(p) if o.promotion
    )
    return Reply(text, distinct((*pages, *sales)), tuple(products))


def _notices(passages: Sequence[Passage], products: Sequence[Product]) -> Reply | None:
    shown = passages[:_MOST_NOTICES]
    text = "\n".join(passage.text for passage in shown)
    return Reply(text, distinct(p.source for p in shown), tuple(products)) if shown else None
