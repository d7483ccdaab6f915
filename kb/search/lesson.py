"""Whether the likeliest taught FAQ is likely enough to be the answer."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kb.search.faq import Faq


class Signs(NamedTuple):
    """What speaks for or against the FAQ. `Faq` defines named, swapped and accounted."""

    vote: float
    nearest: float
    """The likeness to its closest phrasing."""
    named: float
    swapped: float
    accounted: float
    empty: float
    """The question has no subject."""
    familiar: float
    """How plainly the question is on one usual subject, which is then easy to resemble."""
    phrasings: float
    """The log of their number: one of many is near by chance."""
    wordiness: float
    """The log of the shop's phrasings' length: terse ones resemble a whole sentence less.

    A narrow FAQ gets no such allowance.
    """
    faqs: float
    """The log of their number, up to a full set: a few answer only a few of all messages.

    That is no reason to doubt a question that is wholly in the FAQ's own words.
    """
    base: float = 1.0


# Weights for the log-odds of a right answer, from `python -m bench.faq --fit`.
_BROAD = Signs(
    vote=7.5,
    nearest=6.0,
    named=-0.8,
    swapped=-1.2,
    accounted=-0.3,
    empty=-1.8,
    familiar=-2.2,
    phrasings=-0.8,
    wordiness=-2.4,
    faqs=0.8,
    base=0.6,
)
_NARROW = Signs(
    vote=8.5,
    nearest=0.0,
    named=2.8,
    swapped=-1.7,
    accounted=0.6,
    empty=-0.9,
    familiar=-3.7,
    phrasings=0.1,
    wordiness=0.0,
    faqs=0.8,
    base=-2.0,
)
_CERTAIN = 4.0
# Four to one, since its "Yes" would mislead someone who asked about another case.
_NARROW_BAR = 1.4


@dataclass(frozen=True, slots=True)
class Lesson:
    faq: Faq
    is_narrow: bool
    signs: Signs
    coverage: float
    verbatim: bool
    """The question is one of the phrasings, but for courtesies and typos."""

    @property
    def odds(self) -> float:
        return float(np.dot(self.signs, _NARROW if self.is_narrow else _BROAD))

    @property
    def answers(self) -> bool:
        may_mislead = self.is_narrow and not self.signs.accounted
        return self.verbatim or self.odds >= (_NARROW_BAR if may_mislead else 0)

    @property
    def is_sure(self) -> bool:
        return self.verbatim or (self.odds >= _CERTAIN and self.coverage > 0.9)
