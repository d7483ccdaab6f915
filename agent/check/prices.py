"""Stops a price, a percentage or a "free" that the passages neither give nor add up to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import ArrayLike

from agent.check.evidence import Evidence, Page
from agent.check.reading import NOT, Figure, clauses, content, read_figures, read_words

_MOST_PRICES = 10
_MOST_NUMBERS = 3
_MOST_STATED = 6
_MOST_ADDED = 4
_MOST_LINES = 16
_PER_UNIT = re.compile(r"\b(?:per|each|apiece|cada|por|par|pro|за)\b|\d(?: \w+)? ?(?:/|an? )")
_WHOLLY = re.compile(r"100 ?% (?!off|discount|de desc|rabatt)\w")
"""As in "100% cotton"."""
_CENT = 0.0099

_FREE = re.compile(
    r"(?<![\w-])(?:free(?! (?:of|from|to)\b|-)|free of charge|complimentary"
    r"|(?:at|for) no (?:\w+ )?(?:charge|cost)|gr[aá]tis|gratuit\w*|kostenlos\w*)\b"
)
_DENIAL = re.compile(r"\b(?:no|não|non|pas|nicht|kein\w*|niet|geen|inte|ikke|nie)\b")
_SENT = content("shipping delivery delivered returned replaced sent now always enjoy receive")
_NO_CHARGE = re.compile(
    r"\b(?:(?:no|not|nothing|never|without)\b|n't)[^.]*\b(?:pay|fee|charge|cost)|costs nothing"
    r"|\bpre-?paid|waive|\bwe(?:'ll| will)? (?:pay|cover)|\b(?:is|are) (?:included|on us)"
)
"""Other ways for a passage to say it. These only leave a sentence to the judge."""
_ASKING = content("how much what yes today now")


@dataclass(frozen=True)
class Prices:
    """For one sentence. Texts and names are those of `spell_out`."""

    evidence: Evidence
    sentence: str
    asked: Sequence[Figure]
    """The customer's figures: a quantity or a budget, never a price."""
    said: Sequence[Figure]
    """Those of the reply so far."""
    subject: set[str]
    """What "it" means. Empty if there is no telling, as in a translation."""
    discussed: set[str]
    """The products whose prices may go into a sum."""
    calculates: bool
    """Whether the sentence may be giving a difference, a saving or a discounted price."""

    def problem(self) -> str:
        figures = [(f, clause) for clause in clauses(self.sentence) for f in read_figures(clause)]
        prices = [(f, self._allows_price(f, clause)) for f, clause in figures if f.kind == "price"]
        stated = [f for f in self.said if f.kind == "price"] + [f for f, ok in prices if ok]
        for price in (f for f, ok in prices if not ok):
            if not self._follows(price, stated[-_MOST_STATED:]):
                return "price not in the passages"
            stated.append(price)
        if not all(self._allows_percentage(f) for f, _ in figures if f.kind == "percentage"):
            return "percentage not in the passages"
        return ""

    def _follows(self, price: Figure, stated: Sequence[Figure]) -> bool:
        """Whether it is a total or difference of prices that the reply has just given."""
        values = [f.value for f in stated if price.currency in ("", f.currency)]
        results = [*_sums(values, fewest=2), *_differences(values)]
        return self.calculates and _is_among(price.value, results)

    def _allows_price(self, price: Figure, clause: str) -> bool:
        known = [
            (figure.value, owners)
            for figure, owners in self._known("price")
            if not figure.currency or price.currency in ("", figure.currency)
        ]
        if listed := [owners for value, owners in known if value == price.value]:
            return price.is_limit or any(self._may_be_of(owners, clause) for owners in listed)
        is_customers = any(each.value == price.value for each in self.asked if each.kind == "price")
        if is_customers and price.is_limit:
            return any(0 < value <= price.value for value, _ in known)
        orders = self._orders(price.currency)
        paid = {value for order in orders for value in order}
        fees = [v for v, owners in known if not owners and v not in paid][:_MOST_PRICES]
        goods = [value for value, owners in known if owners & self.discussed][:_MOST_PRICES]
        totals, others = self._worked_out(goods or fees, fees, orders)
        listed_now = [value for value, owners in known if owners and value not in paid]
        others = np.append(others, np.abs(np.subtract.outer(listed_now, list(paid))))
        results = (
            totals if is_customers or not self.calculates else np.concatenate([totals, others])
        )
        return _is_among(price.value, results)

    def _orders(self, currency: str) -> list[list[float]]:
        """The prices on each order, and on the lines of any order that the sentence names."""
        orders: list[list[float]] = [[]]
        words = {word for word in content(self.sentence) if word.isalpha()}
        for page in self.evidence.records:
            orders.append([])
            for (before, _), (price, line) in pairwise([page.figures[0], *page.figures]):
                if price.kind == "price" and currency in ("", price.currency):
                    units = before.value if before.kind == "number" and "each" in line else 1
                    prices = list({price.value, price.value * units})
                    orders[-1] += prices
                    orders[0] += prices if words & content(line) else []
        return orders

    def _may_be_of(self, owners: set[str], clause: str) -> bool:
        if not owners or not self.subject or content(" ".join(owners)) & content(clause):
            return True
        about = {name for name in self.evidence.products if name in clause}
        if not about and clause.lstrip().startswith(("it ", "it's ")):
            about = self.subject
        return not about or bool(owners & about) or len(read_figures(clause)) > 1

    def _worked_out(
        self, goods: list[float], fees: list[float], orders: list[list[float]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Totals; and discounted totals, savings, differences, round and unit prices."""
        numbers = (*read_figures(self.sentence), *self.asked)
        counts = [f.value for f in numbers if f.kind == "number" and f.value.is_integer()]
        counts = [count for count in dict.fromkeys(counts) if count > 1][:_MOST_NUMBERS]
        # "A pair" has no figure.
        rows = [np.multiply(value, [1, 2, *counts]) for value in goods]
        sums = [np.add.outer(a, b).ravel() for a, b in combinations(rows, 2)]
        longer = [total for group in (goods, *orders) for total in _sums(group)]
        several = np.outer([value for order in orders for value in order], counts).ravel()
        baskets = np.unique(np.concatenate([*rows, *sums, longer, several]))
        rates = np.array([f.value / 100 for f, _ in self._known("percentage")][:_MOST_NUMBERS])
        sizes = [f.value for f, owners in self._known("number") if owners <= self.discussed]
        per_unit = np.divide.outer(goods, [*counts, *filter(None, sizes)][:_MOST_PRICES])
        others: list[ArrayLike] = [
            np.add.outer(np.outer(baskets, 1 - rates), [0, *fees, *np.negative(fees)]),
            np.outer(baskets, [*rates, *(1 + rates)]),
            np.abs(np.subtract.outer(baskets, fees)),
            [each for group in (goods, fees, *orders) for each in _differences(group)],
            [np.ceil(value) for value in (*goods, *fees) if 0 < -value % 1 < value / 100],
            per_unit if _PER_UNIT.search(self.sentence) else [],
        ]
        return np.add.outer(baskets, [0, *fees]).ravel(), np.concatenate(others, axis=None)

    def _allows_percentage(self, percentage: Figure) -> bool:
        if any(figure.value == percentage.value for figure, _ in self._known("percentage")):
            return True
        if percentage.value == 100 and _WHOLLY.search(self.sentence):
            return True
        stated = [f.value for f in read_figures(self.sentence) if f.kind == "price" and f.value]
        return any(round(100 - 100 * a / b) == percentage.value for a in stated for b in stated)

    def _known(self, kind: str) -> list[tuple[Figure, set[str]]]:
        """The passages' figures, each with the products that it may be of: none for a fee."""
        products = self.evidence.products
        return [
            (figure, {name for name in products if name in line or name == page.name})
            for page in self.evidence.pages
            for figure, line in page.figures
            if figure.kind == kind
        ]


def _sums(values: Sequence[float], fewest: int = 1) -> list[float]:
    sizes = range(fewest, _MOST_ADDED + 1)
    groups = (group for size in sizes for group in combinations(values[:_MOST_LINES], size))
    return [*map(sum, groups), sum(values)]


def _differences(values: Sequence[float]) -> list[float]:
    return [abs(a - b) for a, b in combinations(values[:_MOST_LINES], 2)]


def _is_among(value: float, results: ArrayLike) -> bool:
    return value > 0 and bool((np.abs(np.subtract(results, value)) < _CENT).any())


def unknown_free(sentence: str, language: str, evidence: Evidence, asked: str) -> bool:
    if sentence.endswith("?") or (language != "en" and _DENIAL.search(sentence)):
        return False
    for clause in clauses(sentence):
        if (before := _before_free(clause)) is None:
            continue
        pages = [page for page in evidence.pages if _gives_free(page)]
        # Free shipping does not make the kettle free.
        subject = f"{before} {asked}" if before.strip() in ("it is", "it's") else before
        named = evidence.named(subject) & evidence.products
        is_product = named and content(subject) <= content(" ".join(named)) | _ASKING
        if is_product and re.search(r"(?:\bis|\bare|'s) (?:now )?$", before):
            pages = [page for page in pages if any(name in page.spelled for name in named)]
        if not pages:
            return True
    return False


def _before_free(clause: str) -> str | None:
    """What leads up to "free" as a price: not "gluten free", "feel free" or "isn't free"."""
    for match in _FREE.finditer(clause):
        before = clause[: match.start()]
        last = "".join(re.findall(r"([a-z]+) $", before))
        is_price = match[0] != "free" or last.endswith("ly") or content(last) <= _SENT
        if is_price and not read_words(f"{before} free")[-1].startswith(NOT):
            return before
    return None


def _gives_free(page: Page) -> bool:
    prices = (figure.value for figure, _ in page.figures if figure.kind == "price")
    says_free = any(_before_free(line) is not None for line in page.spelled.split("\n"))
    return (
        page.language != "en" or 0 in prices or says_free or bool(_NO_CHARGE.search(page.spelled))
    )
