"""What a model is shown."""

import math
from collections.abc import Iterable, Sequence

from kb.answers.cards import at_todays_prices, card
from kb.answers.snapshot import Snapshot
from kb.catalogue import facts
from kb.catalogue.catalogue import MOST_CHOICES
from kb.catalogue.products import Product
from kb.findings import Passage, ranked
from kb.search.chunks import Chunk

_ROOM, _ROOM_IF_FOUND = 4000, 2500
"""In characters. When the best section is likely right, those far behind it add nothing."""


def passage_of(snapshot: Snapshot, chunk: Chunk, odds: float) -> Passage:
    text = facts.prose(chunk.sentences)
    if snapshot.catalogue.promotions and chunk.document.kind != "promotion":
        text = at_todays_prices(snapshot.catalogue, snapshot.about(chunk, text), text)
    return Passage(chunk.document.path, chunk.title, text, round(1 / (1 + math.exp(-odds)), 4))


def cards_of(snapshot: Snapshot, products: Sequence[Product]) -> list[Passage]:
    priced = [product for product in dict.fromkeys(products) if product.variants]
    return [card(snapshot, product) for product in priced[:MOST_CHOICES]]


def filled(first: Iterable[Passage], sections: Iterable[Passage]) -> tuple[Passage, ...]:
    """All of `first`, then the best section, and more while there is room. None is cut."""
    shown, sections = list(dict.fromkeys(first)), list(sections)
    room = _ROOM_IF_FOUND if sections and sections[0].score >= 0.5 else _ROOM
    fixed, room = len(shown), room - sum(len(each.title + each.text) for each in shown)
    for passage in sections:
        size = len(passage.title + passage.text)
        if size > room and len(shown) > fixed:
            break
        if all((passage.source, passage.text) != (each.source, each.text) for each in shown):
            shown.append(passage)
            room -= size
    return ranked(shown)
