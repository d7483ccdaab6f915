"""Replies from the catalogue: prices, stock, options, lists by price, promotions and recalls.

These few kinds of question are recognised by their likeness to examples.
"""

import heapq
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import Literal

import numpy as np

from kb.answers import passages
from kb.answers.question import Budget, Question, budget_in, read_question
from kb.answers.reply import Reply
from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.catalogue.catalogue import MOST_CHOICES, Catalogue, Priced
from kb.catalogue.prices import MONEY
from kb.catalogue.products import Product, distinct
from kb.embedding import Embedder, Vectors
from kb.findings import Passage
from kb.money import format_money
from kb.search.chunks import Chunk
from kb.search.words import STOP, keywords, stem, terms, tokens

_LETTER_SIZES = {"small": "s", "medium": "m", "large": "l"}
_MOST_NOTICES = 3
_IN_ANOTHER_FORM = re.compile(r"(.*\bit(?: come)? in) (?:a |size )?(?!stock|store|size|a$)\w+")
_STORY = re.compile(r"(?:(?!it )\w+ )+?((?:how|what|whats) .*\bit\b.*)")

Ask = Literal[
    "price", "stock", "options", "overview", "compare", "cheaper", "range", "cheapest", "dearest",
    "sale", "recall", "",
]  # fmt: skip

# "it" stands for a product's name.
_EXAMPLES: dict[Ask, str] = {
    "price": "how much is it, how much are they, how much for it, how much does it cost, it price, "
    "what is the price of it, what does it cost right now, price, how expensive is it, how much, "
    "what is the current price, how much is the big one, how much is the small size, "
    "how much is it for a bottle, how much is one, how much it costs",
    "stock": "is it in stock, is it available, is it sold out, do you have it, do you sell it, "
    "do you have it in, any it left, have you got it, is it back in stock, it availability, "
    "can i buy it, can i get it in, do you carry it, do you have it in stock in a size",
    "options": "what sizes does it come in, what colors does it come in, does it come in, "
    "what sizes do you have, what options are there for it, which colors are available, "
    "are there different sizes, what lengths",
    "overview": "tell me about it, what is it, describe it, it, what does it do, what about it, "
    "more information on it, it details, what is it for, what is it like, info about it",
    "compare": "what is the difference between it and it, compare it and it, it vs it, "
    "how are the two it different",
    "cheaper": "which is cheaper it or it, is it cheaper than it, which costs more it or it, "
    "which is more expensive, which costs less, price difference between it and it",
    "range": "what do you sell, what it do you have, show me it, what products do you have, "
    "anything, list your products, gift ideas, what can i get for, i am looking for it, "
    "which it are there, what is in stock, what is, recommend something",
    "cheapest": "what is the cheapest it, what is your cheapest product, least expensive item, "
    "cheapest thing you sell",
    "dearest": "what is the most expensive it, what is your most expensive product",
    "sale": "is it on sale, is there a discount on it, any deals on it, is there a sale on, "
    "any offers at the moment, any promotions running, what is on sale, when does the sale end, "
    "do you have any current discounts, is it reduced",
    "recall": "any recalls, has it been recalled, is there a recall on it, is it ok, is it safe, "
    "is it safe to use, which products are recalled, is there a problem with it",
    # Near misses, which the product's page answers.
    "": "what is in it, who is it for, where is it from, what size is it, what color is it, "
    "how big is it, how much is in it, how much do i use, how do i use it, how much can it hold, "
    "how much does it weigh, what does it come with, when is it, why, how, where is it, "
    "how many are there, is it ok for me, can i, how do you charge it, "
    "is it small, how much is shipping",
}
_IN_ITS_WORDS, _IN_ANY_WORDS = 0.6, 0.82

_COLOURS = "color, red, blue, black, white, green, gray, brown, navy, beige, pink, yellow, silver"
_SIZES = "size, small, medium, large, xl, s, m, l, 8 oz, 250 g, 10, 42, 30 cm, long, double"
_PLAINLY = 0.2
_MOST_READ = 12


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
            known.append(passages.description(snapshot, product))
    if not terms(noun) <= terms(" ".join(known)):
        return ""
    ask = ask_in(snapshot.embedder, f"{before} it {after}".strip())
    return ask if ask in ("price", "stock", "sale", "options") else ""


def _fact(snapshot: Snapshot, question: Question, ask: Ask, product: Product) -> str:
    catalogue = snapshot.catalogue
    every = catalogue.offers(product)
    offers = _asked_for(_wishes(catalogue, question), product, every)
    price = passages.price_of(catalogue, product, offers)
    if ask in ("price", "sale", "cheaper"):
        return price
    if ask == "options":
        # A price in words may stand for options that the catalogue lacks.
        if any(listing.wording for listing in product.listings):
            return ""
        labels = [offer.variant.label for offer in every]
        return facts.options(
            product, _options_asked_about(snapshot.embedder, question.said, labels)
        )
    if ask == "stock" and (stock := facts.stock(product, offers)):
        return stock
    # That it is sold is known even where its stock is not.
    is_sold = ask == "stock" and not re.search("stock|sold|left", question.said)
    if ask in ("overview", "compare") or is_sold:
        about = passages.description(snapshot, product)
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


def ask_in(embedder: Embedder, said: str) -> Ask:
    """A word that no example has may change the question, so it takes a closer likeness."""
    asks, vectors = _examples(embedder)
    cosines = vectors @ embedder.embed_query(f"{said}?")
    ask = asks[int(cosines.argmax())]
    familiar = terms(said) <= terms(_EXAMPLES[ask])
    return ask if cosines.max() >= (_IN_ITS_WORDS if familiar else _IN_ANY_WORDS) else ""


@lru_cache(maxsize=1)
def _examples(embedder: Embedder) -> tuple[list[Ask], Vectors]:
    pairs = [(ask, text) for ask, texts in _EXAMPLES.items() for text in texts.split(", ")]
    return [ask for ask, _ in pairs], np.asarray(embedder.embed([f"{t}?" for _, t in pairs]))


def _options_asked_about(embedder: Embedder, said: str, labels: Sequence[str]) -> tuple[str, ...]:
    """Of labels such as "M / Red", the colours or the rest, if the question is after just one."""
    leanings = (_leaning(embedder, word) for word in keywords(said))
    wanted = {each > 0 for each in leanings if abs(each) > _PLAINLY}
    if len(wanted) != 1:
        return distinct(labels)
    columns = zip_longest(*(label.split(" / ") for label in labels), fillvalue="")
    fitting = [each for each in columns if _are_colours(embedder, distinct(each)) in wanted]
    return distinct(" / ".join(filter(None, parts)) for parts in zip(*fitting, strict=True))


def _are_colours(embedder: Embedder, values: Sequence[str]) -> bool:
    return sum(_leaning(embedder, value) for value in values[:_MOST_READ]) > 0


def _leaning(embedder: Embedder, text: str) -> float:
    """Above zero for a colour, and below for a size."""
    colours, sizes = (each @ embedder.embed_word(text) for each in _colours_and_sizes(embedder))
    return float(colours.max() - sizes.max())


@lru_cache(maxsize=1)
def _colours_and_sizes(embedder: Embedder) -> list[Vectors]:
    return [embedder.embed(each.split(", ")) for each in (_COLOURS, _SIZES)]
