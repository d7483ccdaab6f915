"""Conversations of ten different product questions about the sample shop, half of them follow-ups.

No wording comes twice within 2,000 questions, which is more than any cache here holds.
"""

import random
import re
from dataclasses import dataclass
from itertools import product

PRODUCTS = (
    "Clarifying Shampoo",
    "Define Curl Cream",
    "Heat Shield Spray",
    "Hydrate Shampoo",
    "Moonlight Hair Oil",
    "Silk Conditioner",
    "Volume Mousse",
    "Weekly Repair Mask",
)
# Each step has a pattern for the sentence that answers it, and its phrasings. Those without
# {name} follow up on the step before.
PRICE, USE, MAKE, SUITS = r"\$\d", "How to use", "made with", r"\bIt suits"
SIZE, PURPOSE = r"\d oz", r"\bAn? [a-z]"
STEPS = (
    (
        PRICE,
        "how much is the {name}",
        "what does the {name} cost",
        "what's the price of the {name}",
    ),
    (USE, "how do I use it", "how should I use it", "how do I apply it"),
    (MAKE, "what is it made with", "what ingredients does it have", "what are its ingredients"),
    (SUITS, "what hair does the {name} suit", "who is the {name} for", "who does the {name} suit"),
    (SIZE, "what size is it", "how big is it", "what size does it come in"),
    (PURPOSE, "what does the {name} do", "what is the {name}", "tell me about the {name}"),
    (PRICE, "and how much is that one", "what does that one cost", "what is its price"),
    (MAKE, "what is in the {name}", "what is the {name} made of", "what goes into the {name}"),
    (SUITS, "which hair types is it for", "what kind of hair does it suit", "who does it suit"),
    (USE, "how is the {name} used", "how do you use the {name}", "how do you apply the {name}"),
)
OPENERS = (
    *("", "OK, ", "Also, ", "So ", "Quick question: ", "Just wondering, "),
    *("One more thing: ", "Sorry, ", "Right, ", "By the way, ", "Hmm, ", "Oh, "),
)
CLOSERS = ("?", ", please?", "? Thanks", " exactly?", "??", " again?")


@dataclass(frozen=True)
class Question:
    text: str
    product: str
    is_follow_up: bool
    answer: str

    def is_answered_by(self, passages):
        shown = (f"{title} {text}" for title, text in passages)
        return any(self.product in each and re.search(self.answer, each) for each in shown)


def conversations():
    """Endless, and the same on every run."""
    chance = random.Random(0)
    wordings = [list(product([step[0]], OPENERS, step[1:], CLOSERS)) for step in STEPS]
    for choices in wordings:
        chance.shuffle(choices)
    while True:
        for steps in zip(*wordings, strict=True):
            names, name, questions = iter(chance.sample(PRODUCTS, len(PRODUCTS))), "", []
            for answer, opener, phrasing, closer in steps:
                name = next(names) if "{name}" in phrasing else name
                text = opener + phrasing.format(name=name) + closer
                follows = "{name}" not in phrasing
                questions.append(Question(text[0].upper() + text[1:], name, follows, answer))
            yield questions


def openings(talks):
    """The questions of some conversations that can start one."""
    return (question for talk in talks for question in talk if not question.is_follow_up)
