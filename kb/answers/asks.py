"""Recognises the few questions that the catalogue answers, by their likeness to examples."""

from functools import lru_cache
from typing import Literal

import numpy as np

from kb.embedding import Embedder, Vectors
from kb.search.words import terms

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
