"""A reply without a model: a section's best sentences, with their conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kb.answers.passages import at_todays_prices, price_of
from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.catalogue.products import Product, distinct
from kb.search.chunks import Chunk
from kb.search.index import Hit
from kb.search.lexicon import Keyword
from kb.search.taught import VERDICT
from kb.search.words import terms
from kb.sentences import prose

SAME_QUESTION = 0.85
"""The cosine above which an FAQ's question is the customer's own."""
_LENGTH, _SHORT = 480, 720
_KEYWORDS = 0.3
_NEARLY_AS_GOOD = 0.08
_BARE = 30


@dataclass(frozen=True)
class Reply:
    """Either `text`, or `choices` for the customer to pick from."""

    text: str = ""
    sources: tuple[str, ...] = ()
    products: tuple[Product, ...] = ()
    """The products that it speaks of."""
    choices: tuple[Product, ...] = ()
    taught: bool = False
    notes: tuple[str, ...] = ()
    by_price: bool = False
    """It picks or ranks products by their price."""


def joined(replies: Sequence[Reply], separator: str) -> Reply:
    return Reply(
        separator.join(distinct(reply.text for reply in replies)),
        distinct(source for reply in replies for source in reply.sources),
        tuple(dict.fromkeys(product for reply in replies for product in reply.products)),
        taught=all(reply.taught for reply in replies),
        notes=distinct(note for reply in replies for note in reply.notes),
    )


def sentence_scores(hit: Hit, keywords: Sequence[Keyword]) -> list[float]:
    found = _found(hit.chunk, keywords)
    return [float(c) + _KEYWORDS * f for c, f in zip(hit.cosines[2:], found, strict=True)]


def best_of(hit: Hit, keywords: Sequence[Keyword]) -> list[int]:
    """Which sentences to quote."""
    chunk = hit.chunk
    scores = sentence_scores(hit, keywords)
    best, *others = sorted(range(len(scores)), key=lambda at: (at not in hit.lead, -scores[at]))
    if not chunk.is_on_goods:
        # Of a table, only the rows that fit best: the others' figures would confuse.
        rows = [at for at, text in enumerate(chunk.sentences) if text in chunk.rows]
        telling = [each for each in keywords if each.term not in chunk.heading_terms]
        found = _found(chunk, telling) if rows else []
        fitting = max((found[at] for at in rows), default=0) - _NEARLY_AS_GOOD
        allowed = [at for at in range(len(scores)) if at not in rows or found[at] >= fitting]
        if not set(hit.lead) <= set(allowed):
            allowed = sorted({*hit.lead, *(at for at in allowed if at not in rows)})
        asks_the_heading = hit.cosines[1] > hit.cosines[2:].max()
        if _length(chunk, allowed) <= _SHORT:
            return allowed
        start = allowed[0] if asks_the_heading else max(allowed, key=scores.__getitem__)
        return _around(chunk, hit.lead or [start], allowed)
    # A product's page is a list of separate facts.
    chosen = _around(chunk, hit.lead or [best], paragraph_of(chunk, best))
    for at in others:
        if at not in chosen and scores[at] > scores[best] - _NEARLY_AS_GOOD:
            more = paragraph_of(chunk, at)
            chosen += more if _length(chunk, [*chosen, *more]) <= _LENGTH else []
    return chosen


def opening_of(chunk: Chunk) -> list[int]:
    every = range(len(chunk.sentences))
    return list(every) if _length(chunk, every) <= _SHORT else _around(chunk, [0], every)


def quote(
    snapshot: Snapshot,
    chunk: Chunk,
    chosen: Sequence[int] = (),
    *,
    focus: Sequence[Product] = (),
    as_asked: bool = False,
) -> Reply:
    """`as_asked`: the customer asked the very question that is the section's heading."""
    text = prose(list(_led_once(chunk, chosen or range(len(chunk.sentences)))))
    products = snapshot.about(chunk, text)
    heading = chunk.heading
    if heading.endswith("?"):
        # A bare "Yes." would answer the customer's question, which may differ from the FAQ's.
        if not as_asked and (VERDICT.match(text) or len(text) < _BARE):
            text = f"“{heading}” {text}"
    elif len(chunk.headings) > 1 and heading and not terms(heading) <= terms(text):
        # "It takes 9 days" holds only under its heading, "Canada".
        is_whole = chunk.is_on_goods and text.startswith(("It ", "They "))
        text = text if is_whole else f"{heading.rstrip(':.')}: {text}"
    if chunk.is_on_goods and products != list(focus):
        text = facts.attributed(chunk.product, text)
    if chunk.document.kind != "promotion":
        text = at_todays_prices(snapshot.catalogue, products, text)
    return Reply(text, (chunk.document.path,), tuple(products))


def whole(snapshot: Snapshot, chunk: Chunk) -> Reply:
    """A product's opening comes with its price, which is no part of any section."""
    reply, catalogue = quote(snapshot, chunk), snapshot.catalogue
    opened = [p for p in reply.products if snapshot.describing(p)[:1] == [chunk]]
    prices = (price_of(catalogue, each, catalogue.offers(each)) for each in opened)
    return replace(reply, text=" ".join((reply.text, *(p for p in prices if p not in reply.text))))


def _led_once(chunk: Chunk, chosen: Sequence[int]) -> Iterator[str]:
    """Each item has its list's lead-in so that it can stand alone. In a row, one is enough."""
    said, paragraph = "", -1
    for at in chosen:
        text = chunk.sentences[at]
        if chunk.paragraphs[at] != paragraph:
            lead = next((f"{each} " for each in chunk.leads if text.startswith(f"{each} ")), "")
            text = text.removeprefix(lead) if lead == said else text
            said, paragraph = lead, chunk.paragraphs[at]
        yield text


def _found(chunk: Chunk, keywords: Sequence[Keyword]) -> list[float]:
    """For each sentence, the share of the question's keywords that it has."""
    total = sum(each.weight for each in keywords) or 1
    return [
        sum(each.weight * each.share_in(said) for each in keywords) / total
        for said in map(terms, chunk.sentences)
    ]


def paragraph_of(chunk: Chunk, at: int) -> list[int]:
    return [each for each, number in enumerate(chunk.paragraphs) if number == chunk.paragraphs[at]]


def _around(chunk: Chunk, start: Sequence[int], allowed: Sequence[int]) -> list[int]:
    """Grows by its own paragraph first, and forwards first, where exceptions usually follow."""
    best, chosen = start[0], list(start)
    own = paragraph_of(chunk, best)
    for at in sorted(allowed, key=lambda at: (at not in own, abs(at - best - 0.25))):
        adjoins = not any(min(at, chosen[-1]) < x < max(at, chosen[0]) for x in allowed)
        # Its own paragraph may run over, rather than lose a condition.
        if (
            at not in chosen
            and adjoins
            and _length(chunk, [*chosen, at]) <= _LENGTH * (1.5 if at in own else 1)
        ):
            chosen = sorted([*chosen, at])
    return chosen


def _length(chunk: Chunk, chosen: Sequence[int]) -> int:
    return sum(len(chunk.sentences[at]) for at in chosen)
