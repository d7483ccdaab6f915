"""Whether a price is in the passages, or follows from them, for the product that it is said of."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations, pairwise

from agent.grounding.figures import Figure

_SUM = re.compile(
    r"total|together|both|combined|plus|includ|with (?:\w+ )?shipping|comes? to|in all|[+=]"
    r"|junt[oa]s|amb[oa]s|l[oa]s 2|suma|con (?:el )?envío|ensemble|zusammen|insgesamt"
)
_DIFFERENCE = re.compile(
    r"cheaper|\bmore\b|\bless\b|\bsav(?:e|ing)|differen|\boff\b|short of|away from|another"
    r"|\bmás\b|menos|ahorr|diferencia|falta|moins|de plus|günstiger|teurer"
)
_DISCOUNT = re.compile(r"%|\boff\b|sale|discount|\bsav|promo|code|descuento|oferta|rebaja|rabatt")
_UPPER_BOUND = re.compile(r"(?:under|below|less than|within|budget of|menos de|debajo de)\D{0,8}$")
_MOST_QUANTITIES = 4
_CENT = Decimal("0.01")


@dataclass(frozen=True)
class _Price:
    value: Decimal
    currency: str
    owners: frozenset[str]
    """The products that it may be the price of. None for a fee, say."""


@dataclass
class Prices:
    """Texts are those of `spell_out`."""

    products: set[str] = field(default_factory=set)
    subject: set[str] = field(default_factory=set)
    """What "it" means: the products in focus, or those that the answer last named."""
    percentages: set[Decimal] = field(default_factory=set)
    _known: list[_Price] = field(default_factory=list)

    def learn(self, title: str, line: str, figures: Sequence[Figure]) -> None:
        self.percentages.update(f.value for f in figures if f.kind == "percentage")
        if prices := [figure for figure in figures if figure.kind == "price"]:
            owners = frozenset(name for _, name in self._named(line) or self._named(title))
            self._known += [_Price(price.value, price.currency, owners) for price in prices]

    def follow(self, sentence: str) -> None:
        self.subject = {name for _, name in self._named(sentence)} or self.subject

    def allows(
        self, price: Figure, sentence: str, figures: Sequence[Figure], asked: Sequence[Figure]
    ) -> bool:
        """`figures` are all of the sentence's, and `asked` those of the customer's question."""
        in_currency = [
            known
            for known in self._known
            if not known.currency or price.currency in ("", known.currency)
        ]
        about = self._said_of(price, sentence, figures)
        own = {k.value for k in in_currency if not (k.owners and about) or k.owners & about}
        if price.value in own:
            return True
        if not price.value:
            return False
        if any(figure.value == price.value for figure in asked) and _UPPER_BOUND.search(
            sentence[: price.at]
        ):
            goods = {known.value for known in in_currency if known.owners} & own or own
            return any(0 < value <= price.value for value in goods) and "free" not in sentence
        numbers = [f.value for f in (*figures, *asked) if f.kind == "number" and 1 < f.value < 100]
        counts = set(numbers[:_MOST_QUANTITIES])
        every = {known.value for known in in_currency if known.value}
        derived = self._derived(own, every, counts, sentence)
        return any(abs(value - price.value) < _CENT for value in derived)

    def _derived(
        self, own: set[Decimal], every: set[Decimal], counts: set[Decimal], sentence: str
    ) -> Iterator[Decimal]:
        """Arithmetic counts only where the sentence says so: else most prices would follow."""
        multiples = {count * value for count in counts for value in own}
        yield from multiples
        if _DISCOUNT.search(sentence):
            for value in own | multiples:
                for percentage in self.percentages:
                    yield value * (100 - percentage) / 100
                    if _DIFFERENCE.search(sentence):
                        yield value * percentage / 100
        if _SUM.search(sentence):
            yield from (a + b for a in every | multiples for b in every if a != b)
            yield from (
                a.value + b.value
                for a, b in combinations(self._known, 2)
                if a.value == b.value in every and a.owners != b.owners
            )
            yield from (a + b + c for a, b, c in combinations(sorted(own)[:12], 3))
        if _DIFFERENCE.search(sentence):
            yield from (abs(a - b) for a, b in combinations(every, 2))

    def _said_of(self, price: Figure, sentence: str, figures: Sequence[Figure]) -> set[str]:
        """The products whose price this may be. Empty if there is no telling."""
        named = self._named(sentence)
        prices = [figure.at for figure in figures if figure.kind == "price"]
        if len(named) == len(prices) > 1:
            order = sorted([(at, "name") for at, _ in named] + [(at, "price") for at in prices])
            if all(a[1] != b[1] for a, b in pairwise(order)):  # "X is $1 and Y is $2"
                return {named[prices.index(price.at)][1]}
        about = {name for _, name in named}
        if not about or re.search(r"\b(?:it|its|this|that|they|both)\b", sentence):
            about |= self.subject
        if not about:
            return about
        # "The mask" may be any product with that word in its name, unless a full name has it.
        words = set(re.findall(r"\w+", sentence)).difference(*(name.split() for _, name in named))
        return about | {name for name in self.products if words.intersection(name.split())}

    def _named(self, text: str) -> list[tuple[int, str]]:
        """Where the text names products: in full, or by two words that no other name has."""
        found = {}
        for name in self.products:
            others = self.products - {name}
            pairs = (" ".join(pair) for pair in pairwise(name.split()))
            forms = [name, *(pair for pair in pairs if not any(pair in other for other in others))]
            if places := [text.find(form) for form in forms if form in text]:
                found[name] = min(places)
        return sorted(
            (at, name)
            for name, at in found.items()
            if not any(
                name in other and text.count(name) == text.count(other)
                for other in found.keys() - {name}
            )
        )
